import numpy as np
import pytest

from benchmarks.peers.recogniser import Recogniser
from edge_runtime import KinlensError
from edge_runtime.arrays import unit
from tests.helpers import ALBUM, SHARED, needs_shared
from training.network.published import load_published


@needs_shared
@pytest.mark.parametrize("name", ["mfn", "mbf"])
def test_an_espdl_file_recognises_faces(analyzer, name):
    recogniser = Recogniser(SHARED.parent / f"weights/human_face_feat_{name}_s8_v1.espdl")
    faces = [analyzer.analyze(ALBUM / f"{photo}.jpg")[0] for photo in ("obama-portrait", "obama-congress", "biden")]
    obama, again, biden = unit(np.array([recogniser.embed(face.crop) for face in faces]))
    assert obama @ again > 0.5 > 0.25 > obama @ biden


@pytest.mark.parametrize("name", ["teacher.espdl", "teacher.ESPDL", "teacher.onnx"])
@pytest.mark.parametrize("content", [b"not a network", bytes(range(256)) * 9])
def test_another_kind_of_file_is_refused(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(KinlensError, match="is not an"):
        load_published(tmp_path / name)
