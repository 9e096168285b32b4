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
from training.equalise import equalise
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
        raise KinlensError(f"the recipe {recipe.name} learns from a published network: give its file as --teacher")
    workers()
    run.begin()
    keras.utils.set_random_seed(recipe.seed)
    save_network(train_detector(run.teachers[0], run) if recipe.kind == "detector" else _train_faces(run), run.network)


def _train_faces(run: Run) -> keras.Model:
    """A stage that the recipe has no schedule for is left out."""
    corpus, recipe = load_corpus(run), run.recipe
    augment = Augmenter(corpus.train)
    if "distil" not in recipe.schedules:
        network = fit_projections(load_network(run.start or CHECKPOINTS / "default.npz"), corpus, recipe.seed)
        stages = ["branch", "tune"]
    elif run.start:
        network = load_network(run.start)
        stages = ["tune"]
    else:
        network = distil(_mentors(corpus, augment, run), augment, run)
        stages = ["branch", "tune"]
    for stage in stages:
        if stage in recipe.schedules:
            network = tune(network, corpus, augment, run, stage)
    if "distil" in recipe.schedules:
        network = fit_projections(network, corpus, recipe.seed)
        equalise(network, augment.unlabelled(np.random.default_rng(recipe.seed), 128))
    return network


def _mentors(corpus: Corpus, augment: Augmenter, run: Run) -> list[keras.Model]:
    """A shipped network, or each teacher at its full size, with all four outputs."""
    if run.recipe.mentor:
        return [load_network(CHECKPOINTS / f"{run.recipe.mentor}.npz")]
    recipe, networks = replace(run.recipe, branch=MENTOR_BRANCH), []
    for number, teacher in enumerate(run.teachers):
        own = replace(run, folder=run.folder / "mentors" / str(number), recipe=recipe)
        if not own.network.exists():
            network = fit_projections(_branched(teacher, augment, own), corpus, recipe.seed)
            if "mentor" in recipe.schedules:
                network = tune(network, corpus, augment, own, "mentor")
            save_network(network, own.network)
        networks.append(load_network(own.network))
    return networks


def _branched(teacher: Path, augment: Augmenter, run: Run) -> keras.Model:
    """A published network with an untrained branch."""
    keras.utils.set_random_seed(run.recipe.seed)
    trunk, probes = wire(read_onnx(teacher)), augment.unlabelled(np.random.default_rng(run.recipe.seed), 64)
    return keras.Model(trunk["face"], add_branch(trunk, probes, run.recipe))
