"""The manifest, where training and the runtime meet, and the models that it describes."""

import hashlib
import json
from collections.abc import Callable, Collection
from dataclasses import asdict, dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from edge_runtime.arrays import Floats, Pixels
from edge_runtime.errors import ModelError
from edge_runtime.inference.model import MODELS, Model

MANIFEST = "manifest.json"


def normalise(pixels: Pixels) -> Floats:
    """What every float network of ours takes. An int8 one takes the pixels minus 128, which stands for the same."""
    return (pixels.astype(np.float32) - 128) / 128


ENCODINGS: dict[type, Callable[[Pixels], Any]] = {
    np.float32: normalise,
    np.int8: lambda pixels: (pixels ^ 128).view(np.int8),
    np.uint8: np.asarray,  # as in a bundle
}


@dataclass(frozen=True)
class ModelSpec:
    path: Path
    id: str
    sha256: str
    licence: str
    input: dict[str, Any]
    outputs: dict[str, int]  # name and channels, in the file's order
    calibration: dict[str, Any]  # numbers, and lists of them

    @classmethod
    def load(cls, model: str | PathLike[str], outputs: Collection[str] = ()) -> "ModelSpec":
        """The name of a shipped model, or a .tflite file with its manifest beside it. It must have `outputs`."""
        path = Path(model) if Path(model).suffix == ".tflite" else MODELS / f"{model}.tflite"
        if not path.is_file():
            raise ModelError(f"no model {model}: give default, fast, or the path of an exported .tflite file")
        try:
            spec = cls(path, **json.loads(path.with_name(MANIFEST).read_bytes())[path.stem])
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise ModelError(f"{path} is not described by a {MANIFEST} beside it") from error
        if hashlib.sha256(path.read_bytes()).hexdigest() != spec.sha256:
            raise ModelError(f"{path} is not the file that its manifest describes")
        if missing := set(outputs) - set(spec.outputs):
            raise ModelError(f"{path} is another kind of model: it has no output {min(missing)}")
        return spec

    def entry(self) -> dict[str, Any]:
        """What the manifest holds under the file's stem."""
        return {key: value for key, value in asdict(self).items() if key != "path"}


class NamedModel:
    """One of our own models: RGB pixels in, outputs by name."""

    def __init__(
        self, spec: ModelSpec, threads: int = 1, shape: tuple[int, int] | None = None, delegate: str | None = None
    ) -> None:
        self._model, self._names = Model(spec.path, threads, shape, delegate), list(spec.outputs)
        self._encode = ENCODINGS[self._model.input_type]

    def __call__(self, pixels: Pixels) -> dict[str, Floats]:
        return dict(zip(self._names, self._model(self._encode(pixels)), strict=True))
