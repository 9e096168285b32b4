import json
import shutil

import pytest

from edge_runtime import FaceAnalyzer, ModelError
from edge_runtime.inference.manifest import MODELS, ModelSpec
from tests.helpers import ROOT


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


def test_a_released_manifest_gets_names_for_its_weights_and_keeps_them(tmp_path):
    released = ROOT / "tests/released"
    listed = json.loads((released / "manifest.json").read_text())["default"]["calibration"]["tree_weights"]
    spec = ModelSpec.load(released / "default.tflite")
    weights = spec.calibration.tree_weights
    assert (weights.bias, weights.age_gap, weights.partner_resemblance) == (listed[0], listed[2], listed[7])
    assert spec.calibration.same_person_prior == 0.5

    entry = spec.entry()
    assert entry["calibration"]["tree_weights"]["age_gap"] == listed[2]
    (tmp_path / "manifest.json").write_text(json.dumps({"default": entry}, sort_keys=True))
    assert ModelSpec.load(shutil.copy(spec.path, tmp_path)).calibration == spec.calibration


@pytest.mark.parametrize("missing", ["grouping_threshold", "tree_weights"])
def test_an_incomplete_calibration_is_refused_as_the_model_loads(tmp_path, missing):
    entry = ModelSpec.load("fast").entry()
    del entry["calibration"][missing]
    (tmp_path / "manifest.json").write_text(json.dumps({"fast": entry}))
    with pytest.raises(ModelError, match="not described by a manifest"):
        ModelSpec.load(shutil.copy(MODELS / "fast.tflite", tmp_path))


@pytest.mark.parametrize(("model", "fault"), [("best", "no model best"), ("group", "another kind of model")])
def test_a_wrong_model_is_refused(model, fault):
    with pytest.raises(ModelError, match=fault):
        FaceAnalyzer(model=model)
