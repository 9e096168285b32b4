"""Define the one interface of the classic methods: hand-made features, then a learner."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from edge_runtime.arrays import Floats, Pixels


class Subject(NamedTuple):
    """Holds one face that a method is to describe."""

    path: Path  # Its photo.
    pixels: Pixels  # An aligned crop, or a kinship set's own chip.


@dataclass(frozen=True)
class Method:
    """Pairs a function that gives a face's features with one that makes a scikit-learn estimator of them.

    An estimator of kinship takes pairs of features, n x 2 x d, and gives a similarity from -1 to 1. An estimator whose
    `fit` takes `people` is told whose each face is.
    """

    describe: Callable[[Subject], Floats]
    learner: Callable[[], Any]
