import shutil

import pytest

from edge_runtime import FaceAnalyzer, ModelError
from edge_runtime.inference.model import MODELS


def test_a_model_is_held_to_its_manifest(tmp_path):
    model = shutil.copy(MODELS / "default.tflite", tmp_path)
    with pytest.raises(ModelError, match="not described by a manifest"):
        FaceAnalyzer(model=model)
    shutil.copy(MODELS / "manifest.json", tmp_path)
    assert FaceAnalyzer(model=model).spec.id == FaceAnalyzer().spec.id
    with open(model, "ab") as file:
        file.write(b"\0")
    with pytest.raises(ModelError, match="not the file that its manifest describes"):
        FaceAnalyzer(model=model)


@pytest.mark.parametrize(("model", "fault"), [("best", "no model best"), ("group", "another kind of model")])
def test_a_wrong_model_is_refused(model, fault):
    with pytest.raises(ModelError, match=fault):
        FaceAnalyzer(model=model)
