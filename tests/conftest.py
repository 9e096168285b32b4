import os
import shutil
import subprocess
import sys

import pytest
from hypothesis import settings

from tests.helpers import ALBUM, MAIN

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
FAKE_CAMERA = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
# Its own list would add JAX, and an OpenCV that needs a display's libraries.
MEDIAPIPE_NEEDS = [
    "numpy<2",
    "protobuf<5",
    "absl-py",
    "attrs",
    "flatbuffers",
    "matplotlib",
    "opencv-python-headless<4.12",
]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def analyzer():
    from edge_runtime import FaceAnalyzer

    return FaceAnalyzer()


@pytest.fixture(scope="module")
def browser():
    """Chromium, whose camera shows a made-up picture."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET + FAKE_CAMERA)


@pytest.fixture(scope="session")
def mediapipe_python(tmp_path_factory):
    """The interpreter of an environment that has the real package."""
    from uv import find_uv_bin

    folder, uv = tmp_path_factory.mktemp("mediapipe"), find_uv_bin()
    install = [uv, "pip", "install", "--quiet", "--python", "env"]
    for command in (
        [uv, "venv", "--quiet", "--python", ">=3.10,<3.13", "env"],
        [*install, *MEDIAPIPE_NEEDS],
        [*install, "--no-deps", "mediapipe==0.10.21"],
    ):
        subprocess.run(command, cwd=folder, check=True)
    return folder / "env/bin/python"


@pytest.fixture
def kinlens(tmp_path):
    def run(*words, script=MAIN):
        environment = os.environ | {"HOME": str(tmp_path), "XDG_DATA_HOME": str(tmp_path / "data")}
        command = [sys.executable, "-P", "-c", script, *map(str, words)]
        return subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, env=environment)

    return run


@pytest.fixture
def made(tmp_path):
    from edge_runtime import Library
    from tests.albums import MadeAlbum

    with Library(tmp_path / "made.db") as library:
        yield MadeAlbum(library)


@pytest.fixture
def album(tmp_path):
    return shutil.copytree(ALBUM, tmp_path / "album")
