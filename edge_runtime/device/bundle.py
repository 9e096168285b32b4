"""Write all that an app in another language needs to give the same answers."""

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
from edge_runtime.faces.detectors.blazeface import VARIANTS
from edge_runtime.faces.detectors.group_network import GroupNetwork
from edge_runtime.inference.manifest import MANIFEST, MODELS, ModelSpec
from edge_runtime.inference.model import NamedModel
from edge_runtime.inference.tiers import TIERS
from edge_runtime.photo.photo import Photo
from edge_runtime.photo.picture import Picture

SPECIFICATION = "SPECIFICATION.md"
# The fields of a `Face` that an app can check itself against.
REFERENCE_FIELDS = ("box", "score", "landmarks", "age", "age_range", "maleness", "identity", "kinship")
APP_INPUT = {"type": "uint8", "values": "pixel"}  # How the input of a bundled model differs from the exported one's.


def write_bundle(folder: str | PathLike[str], models: Sequence[str | PathLike[str]] = TIERS) -> list[Path]:
    """Write into a new or empty folder, or over an earlier bundle. Return the files, the specification first."""
    folder = Path(folder).expanduser()
    is_bundle = (folder / SPECIFICATION).exists() and (folder / MANIFEST).exists()
    if folder.exists() and any(folder.iterdir()) and not is_bundle:
        raise KinlensError(f"{folder} holds other files than a bundle, so it is left as it is")
    if not find_spec("ai_edge_litert"):
        raise KinlensError("a bundle is made with ai-edge-litert, on a 64-bit machine")
    networks = [ModelSpec.load(model, outputs={"identity"}) for model in models]
    detector = ModelSpec.load("group")

    files = {SPECIFICATION: Path(__file__).with_name(SPECIFICATION).read_bytes()}
    files |= _models([*networks, detector])
    files |= {f"mediapipe/{file.name}": file.read_bytes() for file in sorted((MODELS / "mediapipe").iterdir())}
    files |= _reference(networks, detector)
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return [folder / name for name in files]


def _models(specs: list[ModelSpec]) -> dict[str, bytes]:
    """Return the manifest, and each model as apps take it with its card, by the names of their files."""
    from edge_runtime.device.metadata import for_apps  # It needs ai-edge-litert, which a 32-bit machine lacks.

    files = {}
    entries = {}
    for spec in specs:
        if spec.input["type"] != "int8" or spec.path.stem in entries:
            raise ModelError(f"{spec.path}: a bundle takes int8 models as exported, each with a name of its own")
        content = for_apps(spec)
        files[spec.path.name] = content
        bundled = replace(spec, sha256=hashlib.sha256(content).hexdigest(), input=spec.input | APP_INPUT)
        entries[spec.path.stem] = bundled.entry()
        if (card := spec.path.with_suffix(".md")).exists():
            files[card.name] = card.read_bytes()
    return {MANIFEST: _json(entries)} | files


def _reference(networks: list[ModelSpec], detector: ModelSpec) -> dict[str, bytes]:
    """Return a photo, its crop and the answers expected for both. They are PNG, because JPEG decoders differ."""
    photo = Photo(PORTRAIT).pixels()
    crop = FaceCropper().crop(Picture(photo))[0].pixels
    found = GroupNetwork(detector).detect(photo)
    expected: dict[str, object] = {
        detector.path.stem: [{"box": face.box, "score": face.score, "keypoints": face.keypoints} for face in found]
    }
    for spec in networks:
        answers: dict[str, object] = {"crop": NamedModel(spec)(crop)}
        for variant in VARIANTS:
            faces = FaceAnalyzer(model=spec.path, detector=variant).analyze(photo)
            answers[variant] = [{field: getattr(face, field) for field in REFERENCE_FIELDS} for face in faces]
        expected[spec.path.stem] = answers
    return {
        "reference/photo.png": _png(photo),
        "reference/crop.png": _png(crop),
        "reference/expected.json": _json(expected),
    }


def _png(pixels: Pixels) -> bytes:
    content = io.BytesIO()
    Image.fromarray(pixels).save(content, "png", compress_level=3)
    return content.getvalue()


def _json(value: object) -> bytes:
    return json.dumps(value, indent=1, default=np.ndarray.tolist).encode() + b"\n"
