"""Carry out a recipe, stage by stage."""

import numpy as np
import tf_keras as keras

from edge_runtime.errors import KinlensError
from training.data.augment import Augmenter
from training.data.crops import load_corpus
from training.data.views import ViewBatches
from training.engine.workers import workers
from training.network.checkpoint import load_network, save_network
from training.network.equalise import equalise
from training.recipe import CHECKPOINTS, Run
from training.stages.detector import train_detector
from training.stages.distil import distil
from training.stages.human import learn_human
from training.stages.mentors import prepare_mentor
from training.stages.projections import fit_projections
from training.stages.student import PROBES, build_student
from training.stages.tune import tune

EQUALISING_FACES = 1024  # With fewer, a channel that seldom fires seems dead, and is scaled up too far.


def train(run: Run) -> None:
    """Train the run's network and save it. Called again, it carries on from the run's checkpoints."""
    recipe = run.recipe
    if not run.teachers and (recipe.kind == "detector" or "distil" in recipe.schedules):
        raise KinlensError(f"the recipe {recipe.name} learns from a published network: give its file as --teacher")
    workers()  # The team must form before TensorFlow runs anything.
    run.begin()
    keras.utils.set_random_seed(recipe.seed)
    network = train_detector(run.teachers[0], run) if recipe.kind == "detector" else _train_faces(run)
    save_network(network, run.network)


def _train_faces(run: Run) -> keras.Model:
    """Return the face network. A stage that the recipe has no schedule for is left out."""
    recipe = run.recipe
    corpus = load_corpus(run)
    augment = Augmenter(corpus.train)
    if "distil" in recipe.schedules:
        mentor = prepare_mentor(corpus, augment, run)
        student = build_student(mentor, augment.unlabelled(np.random.default_rng(recipe.seed), PROBES), run)
        network = distil(student, mentor, ViewBatches(corpus, augment), run)
    else:
        network = fit_projections(load_network(run.start or CHECKPOINTS / "default.npz"), corpus, recipe.seed)
    for stage in ("branch", "tune"):
        if stage in recipe.schedules:
            network = tune(network, corpus, augment, run, stage)
    if "distil" in recipe.schedules:
        network = fit_projections(network, corpus, recipe.seed)
    if "human" in recipe.schedules:
        network = learn_human(network, corpus, augment, run)
    if recipe.schedules.keys() & {"distil", "human"}:
        equalise(network, augment.unlabelled(np.random.default_rng(recipe.seed), EQUALISING_FACES))
    return network
