"""Run one TFLite model, on whichever interpreter this device has."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edge_runtime.arrays import Floats, Pixels
from edge_runtime.inference.manifest import ModelSpec, normalise

if hasattr(sys, "getandroidapilevel"):
    from edge_runtime.inference.android import Backend
else:
    from edge_runtime.inference.litert import Backend  # type: ignore[assignment]

# How pixels are given to a network of ours, by the type of its input. All three stand for the same values.
ENCODINGS: dict[type, Callable[[Pixels], Any]] = {
    np.float32: normalise,
    np.int8: lambda pixels: (pixels ^ 128).view(np.int8),  # Flipping the top bit subtracts 128.
    np.uint8: np.asarray,  # The models of a bundle take plain pixels.
}


class Model:
    """Runs a model with one input. It is not thread-safe: give each thread its own."""

    def __init__(
        self, path: Path, threads: int = 1, shape: tuple[int, int] | None = None, delegate: str | None = None
    ) -> None:
        """Load the file. `shape` is another height and width of input, for a fully convolutional model."""
        self._backend = Backend(path, threads, shape, delegate)
        self.input_size = self._backend.input_size
        self.input_type = self._backend.input_type

    def __call__(self, image: NDArray[Any]) -> list[Floats]:
        """Run on one image of the model's own type. Return the dequantized outputs, in the file's order."""
        outputs = (batch[0].astype(np.float32, copy=False) for batch in self._backend.run(image[None]))
        return [
            (values - zero_point) * scale if scale else values
            for values, (scale, zero_point) in zip(outputs, self._backend.quantization, strict=True)
        ]


class NamedModel:
    """Runs one of our own models, whose outputs the manifest names."""

    def __init__(
        self, spec: ModelSpec, threads: int = 1, shape: tuple[int, int] | None = None, delegate: str | None = None
    ) -> None:
        self._model = Model(spec.path, threads, shape, delegate)
        self._names = list(spec.outputs)
        self._encode = ENCODINGS[self._model.input_type]

    def __call__(self, pixels: Pixels) -> dict[str, Floats]:
        """Run on RGB pixels, and return each output under its name."""
        return dict(zip(self._names, self._model(self._encode(pixels)), strict=True))
