"""Put MediaPipe's face models into the package, from the last of its wheels that has them."""

import hashlib
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

VERSION = "0.10.21"
WHEEL_SHA256 = "05dc4a9e593655a79558d05d6227d31018c2537a4bd3362b51e230cf22aecfe3"
MODELS = {
    "face_detection_full_range_sparse.tflite": "2c3728e6da56f21e21a320433396fb06d40d9088f2247c05e5635a688d45dfe1",
    "face_detection_short_range.tflite": "bbff11cebd1eb27a1e004cae0b0e63ec8c551cbf34a4451148b4908b8db3eca8",
    "face_landmark.tflite": "1055cb9d4a9ca8b8c688902a3a5194311138ba256bcc94e336d8373a5f30c814",
    "selfie_segmentation.tflite": "9ee168ec7c8f2a16c56fe8e1cfbc514974cbbb7e434051b455635f1bd1462f5c",
}


class MediaPipeModels(BuildHookInterface):  # type: ignore[misc]
    """Puts MediaPipe's model files into the package when it is built."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        """Fetch the files if they are missing, and check their hashes."""
        folder = Path(self.root, "edge_runtime/models/mediapipe")
        if not (_intact(folder) and (folder / "LICENSE").exists()):
            _fetch(folder)
        if not _intact(folder):
            raise RuntimeError(f"the models in mediapipe {VERSION} are not the expected ones")


def _intact(folder: Path) -> bool:
    return all((folder / name).exists() and _sha256(folder / name) == digest for name, digest in MODELS.items())


def _fetch(folder: Path) -> None:
    """Take the files from one wheel, which is the same on every host because only its data is used."""
    with tempfile.TemporaryDirectory() as download:
        target = ["--only-binary=:all:", "--python-version=3.11", "--platform=manylinux_2_28_x86_64"]
        pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--dest", download]
        subprocess.run([*pip, *target, f"mediapipe=={VERSION}"], check=True)
        (wheel,) = Path(download).glob("*.whl")
        if _sha256(wheel) != WHEEL_SHA256:
            raise RuntimeError(f"{wheel.name} does not have the expected hash")
        folder.mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(wheel) as archive:
            for member in archive.namelist():
                if Path(member).name in MODELS or member.endswith(".dist-info/LICENSE"):
                    (folder / Path(member).name).write_bytes(archive.read(member))


def _sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
