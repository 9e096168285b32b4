"""Read the manifest, where training and the runtime meet. Nothing here loads an interpreter."""

import hashlib
import json
from collections.abc import Collection
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from edge_runtime.arrays import Floats, Pixels
from edge_runtime.errors import ModelError
from edge_runtime.inference.calibration import Calibration
from edge_runtime.inference.tiers import TIERS

MODELS = Path(__file__).parent.parent / "models"  # The folder of the shipped models.
MANIFEST = "manifest.json"  # It lies beside the models that it describes.


def normalise(pixels: Pixels) -> Floats:
    """Scale pixels to the range -1 to 1, which every float network of ours takes."""
    return (pixels.astype(np.float32) - 128) / 128


def is_model_file(model: str | PathLike[str]) -> bool:
    """Tell whether a model or a detector is given by its path, and not by the name of a shipped one."""
    return Path(model).suffix == ".tflite"


@dataclass(frozen=True)
class ModelSpec:
    """Describes one model file, as its entry in the manifest does."""

    path: Path
    id: str  # It is stored with each face, because only the embeddings of one model can be compared.
    sha256: str
    licence: str
    input: dict[str, Any]  # The shape, the type and the meaning of the input tensor.
    outputs: dict[str, int]  # The channels of each output, in the file's order.
    fitted: Calibration | None = None  # A detector has none.

    @classmethod
    def load(cls, model: str | PathLike[str], outputs: Collection[str] = ()) -> "ModelSpec":
        """Look up a shipped model by its name, or a .tflite file in the manifest beside it.

        Raise `ModelError` if the file is not the one described, or lacks any of `outputs`.
        """
        path = Path(model) if is_model_file(model) else MODELS / f"{model}.tflite"
        if not path.is_file():
            raise ModelError(f"no model {model}: give {', '.join(TIERS)}, or the path of an exported .tflite file")
        try:
            entry = dict(json.loads(path.with_name(MANIFEST).read_bytes())[path.stem])
            numbers = entry.pop("calibration")
            spec = cls(path, **entry, fitted=Calibration.from_json(numbers) if numbers else None)
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise ModelError(f"{path} is not described by a {MANIFEST} beside it") from error
        if hashlib.sha256(path.read_bytes()).hexdigest() != spec.sha256:
            raise ModelError(f"{path} is not the file that its manifest describes")
        if missing := set(outputs) - set(spec.outputs):
            raise ModelError(f"{path} is another kind of model: it has no output {min(missing)}")
        return spec

    @property
    def calibration(self) -> Calibration:
        """Return the calibration of a face model. Raise `ModelError` for a model that has none."""
        if self.fitted is None:
            raise ModelError(f"{self.path} has no calibration in its {MANIFEST}")
        return self.fitted

    def entry(self) -> dict[str, Any]:
        """Return what the manifest holds under the file's stem."""
        return {
            "id": self.id,
            "sha256": self.sha256,
            "licence": self.licence,
            "input": self.input,
            "outputs": self.outputs,
            "calibration": self.fitted.to_json() if self.fitted else {},
        }
