import shutil

import pytest
from hypothesis import settings

from tests.helpers import ALBUM

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def analyzer():
    from edge_runtime import FaceAnalyzer

    return FaceAnalyzer()


@pytest.fixture
def made(tmp_path):
    from edge_runtime import Library
    from tests.albums import MadeAlbum

    with Library(tmp_path / "made.db") as library:
        yield MadeAlbum(library)


@pytest.fixture
def album(tmp_path):
    return shutil.copytree(ALBUM, tmp_path / "album")
