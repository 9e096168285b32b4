"""Carry out a recipe, stage by stage."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import tf_keras as keras

from edge_runtime.errors import KinlensError
from training.augment import Augmenter
from training.branch import add_branch
from training.checkpoint import load_network, save_network
from training.crops import Corpus, load_corpus
from training.detector import train_detector
from training.distil import distil
from training.projections import fit_projections
from training.recipe import CHECKPOINTS, Run
from training.trunk import read_onnx, wire
from training.tune import tune
from training.workers import workers

MENTOR_BRANCH = 128  # its width, whatever the student's


def train(run: Run) -> None:
    """Called again, it carries on from the run's checkpoints."""
    recipe = run.recipe
    if not run.teachers and (recipe.kind == "detector" or "distil" in recipe.schedules):
        raise KinlensError(f"the recipe {recipe.name} learns from a published network: give its ONNX file as --teacher")
    workers()
    run.begin()
    keras.utils.set_random_seed(recipe.seed)
    save_network(train_detector(run.teachers[0], run) if recipe.kind == "detector" else _train_faces(run), run.network)


def _train_faces(run: Run) -> keras.Model:
    corpus = load_corpus(run)
    augment = Augmenter(corpus.train)
    if run.teachers:
        return distil(mentors(corpus, augment, run), augment, run)
    network = load_network(CHECKPOINTS / "default.npz")
    tune(network, corpus, augment, run)
    return fit_projections(network, corpus, run.recipe.seed)


def mentors(corpus: Corpus, augment: Augmenter, run: Run) -> list[keras.Model]:
    """Each teacher at its full size, with all four outputs, tuned to the labels."""
    recipe, networks = replace(run.recipe, branch=MENTOR_BRANCH), []
    for number, teacher in enumerate(run.teachers):
        own = replace(run, folder=run.folder / "mentors" / str(number), recipe=recipe)
        if not own.network.exists():
            tune(network := fit_projections(branched(teacher, augment, own), corpus, recipe.seed), corpus, augment, own)
            save_network(network, own.network)
        networks.append(load_network(own.network))
    return networks


def branched(teacher: Path, augment: Augmenter, run: Run) -> keras.Model:
    """A published network with an untrained branch."""
    keras.utils.set_random_seed(run.recipe.seed)
    trunk, probes = wire(read_onnx(teacher)), augment.unlabelled(np.random.default_rng(run.recipe.seed), 64)
    return keras.Model(trunk["face"], add_branch(trunk, probes, run.recipe))
