"""All that an app in another language needs to give the same answers."""

import hashlib
import io
import json
from collections.abc import Sequence
from dataclasses import replace
from importlib.util import find_spec
from os import PathLike
from pathlib import Path

import numpy as np
from PIL import Image

from edge_runtime.arrays import Pixels
from edge_runtime.device.samples import PORTRAIT
from edge_runtime.errors import KinlensError, ModelError
from edge_runtime.faces.analyzer import FaceAnalyzer
from edge_runtime.faces.cropping import FaceCropper
from edge_runtime.faces.detectors.group_network import GroupNetwork
from edge_runtime.inference.manifest import MANIFEST, MODELS, ModelSpec
from edge_runtime.inference.model import NamedModel
from edge_runtime.photo.photo import Photo
from edge_runtime.photo.picture import Picture

SPECIFICATION = "SPECIFICATION.md"
FIELDS = ("box", "score", "landmarks", "age", "age_range", "maleness", "identity", "kinship")
APP_INPUT = {"type": "uint8", "values": "pixel"}


def write_bundle(
    folder: str | PathLike[str], models: Sequence[str | PathLike[str]] = ("default", "fast")
) -> list[Path]:
    """Into a new or empty folder, or over an earlier bundle. Return the files."""
    folder = Path(folder).expanduser()
    if (
        folder.exists()
        and any(folder.iterdir())
        and not all((folder / each).exists() for each in (SPECIFICATION, MANIFEST))
    ):
        raise KinlensError(f"{folder} holds other files than a bundle, so it is left as it is")
    if not find_spec("ai_edge_litert"):
        raise KinlensError("a bundle is made with ai-edge-litert, on a 64-bit machine")
    networks, detector = [ModelSpec.load(model, {"identity"}) for model in models], ModelSpec.load("group")
    files = {
        SPECIFICATION: Path(__file__).with_name(SPECIFICATION).read_bytes(),
        **_models([*networks, detector]),
        **{f"mediapipe/{file.name}": file.read_bytes() for file in sorted((MODELS / "mediapipe").iterdir())},
        **_reference(networks, detector),
    }
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return [folder / name for name in files]


def _models(specs: list[ModelSpec]) -> dict[str, bytes]:
    from edge_runtime.device.metadata import for_apps

    files, entries = {}, {}
    for spec in specs:
        if spec.input["type"] != "int8" or spec.path.stem in entries:
            raise ModelError(f"{spec.path}: a bundle takes int8 models as exported, each with a name of its own")
        files[spec.path.name] = content = for_apps(spec)
        bundled = replace(spec, sha256=hashlib.sha256(content).hexdigest(), input=spec.input | APP_INPUT)
        entries[spec.path.stem] = bundled.entry()
        if (card := spec.path.with_suffix(".md")).exists():
            files[card.name] = card.read_bytes()
    return {MANIFEST: _json(entries), **files}


def _reference(networks: list[ModelSpec], detector: ModelSpec) -> dict[str, bytes]:
    """As PNG, because JPEG decoders differ."""
    photo = Photo(PORTRAIT).pixels()
    crop = FaceCropper().crop(Picture(photo))[0][1]
    expected: dict[str, object] = {detector.path.stem: [vars(face) for face in GroupNetwork(detector).detect(photo)]}
    for spec in networks:
        faces = {name: FaceAnalyzer(1, spec.path, name).analyze(photo) for name in ("short", "full")}
        expected[spec.path.stem] = {
            "crop": NamedModel(spec)(crop),
            **{
                name: [{field: getattr(face, field) for field in FIELDS} for face in found]
                for name, found in faces.items()
            },
        }
    return {
        "reference/photo.png": _png(photo),
        "reference/crop.png": _png(crop),
        "reference/expected.json": _json(expected),
    }


def _png(pixels: Pixels) -> bytes:
    Image.fromarray(pixels).save(content := io.BytesIO(), "png", compress_level=3)
    return content.getvalue()


def _json(value: object) -> bytes:
    return json.dumps(value, indent=1, default=np.ndarray.tolist).encode() + b"\n"
