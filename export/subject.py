"""What export needs to know of each kind of network."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from edge_runtime.arrays import Floats, Pixels
from edge_runtime.inference.manifest import ModelSpec
from edge_runtime.inference.model import NamedModel
from edge_runtime.parallel import map_on_threads
from training.engine.loop import Losses
from training.engine.losses import Outputs

Answers = dict[str, Floats]  # Each output of a model, with one row for every held-out picture.
MIN_HELD_OUT = 50  # With fewer held-out faces or pairs, a figure is neither reported nor calibrated.


class Subject(Protocol):
    """A kind of network to export: the face network, or the detector."""

    size: int  # The side of its input, in pixels.
    held_out: Sequence[Pixels]

    def draw(self, rng: np.random.Generator, count: int) -> Floats:
        """Return normalised training pictures, count x size x size x 3."""

    def imitation(self, found: Outputs, wanted: Outputs) -> Losses:
        """Return the losses by which the int8 network learns to answer as the float one does."""

    def drift(self, found: Answers, wanted: Answers) -> dict[str, float]:
        """Measure how far the int8 answers are from the float ones, by the names of the recipe's limits."""

    def figures(self, answers: Answers) -> dict[str, float]:
        """Measure how right the answers are, for the model card."""

    def calibrate(self, answers: Answers) -> dict[str, Any]:
        """Fit the values of the manifest's calibration for which there is data enough."""


def answer(spec: ModelSpec, pictures: Sequence[Pixels]) -> Answers:
    """Run the file on each picture, as the runtime does."""
    outputs = list(map_on_threads(NamedModel.__call__, pictures, lambda: NamedModel(spec)))
    return {name: np.stack([each[name] for each in outputs]) for name in spec.outputs}
