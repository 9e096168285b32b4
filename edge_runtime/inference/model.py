"""One TFLite model, on whichever interpreter this device has."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edge_runtime.arrays import Floats

if hasattr(sys, "getandroidapilevel"):
    from edge_runtime.inference.android import Backend
else:
    from edge_runtime.inference.litert import Backend  # type: ignore[assignment]

MODELS = Path(__file__).parent.parent / "models"


class Model:
    """A model with one input. Not thread-safe: give each thread its own."""

    def __init__(
        self, path: Path, threads: int = 1, shape: tuple[int, int] | None = None, delegate: str | None = None
    ) -> None:
        """`shape` is another height and width, for a model that is all convolutions."""
        self._backend = Backend(path, threads, shape, delegate)
        self.input_size, self.input_type = self._backend.input_size, self._backend.input_type

    def __call__(self, image: NDArray[Any]) -> list[Floats]:
        """Run on one image of the model's own type. Return real-valued outputs, in the file's order."""
        outputs = (values[0].astype(np.float32, copy=False) for values in self._backend.run(image[None]))
        return [
            (values - zero_point) * scale if scale else values
            for values, (scale, zero_point) in zip(outputs, self._backend.quantization, strict=True)
        ]
