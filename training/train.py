"""Carry out a recipe, stage by stage."""

import numpy as np
import tf_keras as keras

from edge_runtime.errors import KinlensError
from training.augment import Augmenter
from training.branch import add_branch, train_branch
from training.checkpoint import load_network, save_network
from training.crops import load_corpus, load_sets
from training.detector import train_detector
from training.distil import distil
from training.projections import add_projections
from training.recipe import CHECKPOINTS, Run


def train(run: Run) -> None:
    """Called again, it carries on from the run's checkpoints."""
    if not run.teacher and run.recipe.schedules.keys() & {"distil", "tune"}:
        raise KinlensError(
            f"the recipe {run.recipe.name} learns from a published network: give its ONNX file as --teacher"
        )
    load_sets(run)
    run.begin()
    keras.utils.set_random_seed(run.recipe.seed)
    detector = run.recipe.kind == "detector"
    save_network(train_detector(run.teacher, run) if detector and run.teacher else _train_faces(run), run.network)


def _train_faces(run: Run) -> keras.Model:
    corpus = load_corpus(run)
    if not corpus.train:
        raise KinlensError(f"{run.data} has too few faces: all of them fall in the tenth that is held out")
    augment = Augmenter(corpus.train)
    if run.teacher:
        probes = augment.unlabelled(np.random.default_rng(run.recipe.seed), 64)
        network = add_branch(distil(run.teacher, augment, run), probes)
    else:
        network = load_network(CHECKPOINTS / "default.npz")
    train_branch(network, corpus.train, augment, run)
    return add_projections(network, corpus, run.recipe.seed)
