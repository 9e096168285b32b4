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

Answers = dict[str, Floats]  # each output of a model, for every held-out picture


class Subject(Protocol):
    size: int
    held_out: Sequence[Pixels]

    def draw(self, rng: np.random.Generator, count: int) -> Floats:
        """Normalised training pictures."""

    def imitation(self, found: Outputs, wanted: Outputs) -> Losses: ...

    def drift(self, found: Answers, wanted: Answers) -> dict[str, float]: ...

    def figures(self, answers: Answers) -> dict[str, float]: ...

    def calibrate(self, answers: Answers) -> dict[str, Any]: ...


def answer(spec: ModelSpec, pictures: Sequence[Pixels]) -> Answers:
    """Run the file as the runtime does."""
    outputs = list(map_on_threads(NamedModel.__call__, pictures, lambda: NamedModel(spec)))
    return {name: np.stack([each[name] for each in outputs]) for name in spec.outputs}
