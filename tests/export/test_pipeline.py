"""Train, quantize, export and run, on generated data."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

from edge_runtime import FaceAnalyzer
from edge_runtime.faces.detectors.group_network import GroupNetwork, anchors, decode, face_scores
from edge_runtime.inference.manifest import MODELS, ModelSpec, normalise
from edge_runtime.inference.model import NamedModel
from export.checks import ExportError, check_int8
from export.kernels import MAX_DEPTHWISE_TAPS
from export.operators import operators
from export.pipeline import export
from tests.helpers import example
from tests.synthetic import drawn_face, drawn_folder, drawn_wall, tiny_recogniser, tiny_yunet
from training.data import scenes
from training.network.checkpoint import load_network
from training.recipe import CHECKPOINTS, Recipe, Run, Schedule
from training.stages import detector
from training.train import train


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    schedules = {"mentor": Schedule(150, 32, 2e-2, 0.2), "distil": Schedule(200, 16, 2e-2, 0.5)}
    schedules |= {"tune": Schedule(5, 16, 1e-4, 0.2), "human": Schedule(40, 16, 2e-2), "qat": Schedule(10, 16, 2e-4)}
    recipe = replace(Recipe.load("own"), name="tiny", schedules=schedules, cost=0.99, crop=104, size=96, branch=32)
    data = drawn_folder(tmp_path_factory.mktemp("faces"))
    (data / "Houses").mkdir()
    for seed in range(20):
        Image.fromarray(drawn_wall(np.random.default_rng(seed))).save(data / f"Houses/{seed}.jpg")
    run = Run(folder, replace(recipe, sets=["folder", "things"]), data, (tiny_recogniser(folder / "tiny.onnx"),))
    train(run)
    return Run.finished(folder)


@pytest.fixture(scope="module")
def model(run):
    return export(run, run.folder / "model")


def test_the_exported_model_has_learnt(model):
    analyzer, rng = FaceAnalyzer(model=model), np.random.default_rng(1)
    ages, males, patterns = rng.integers(0, 70, 60), rng.random(60) < 0.5, rng.normal(128, 32, (60, 4, 4, 3))
    faces, again = (
        [analyzer.describe(drawn_face(rng, *each)) for each in zip(years, males, patterns, strict=True)]
        for years in (ages, ages + 3)
    )
    assert np.abs([face.age for face in faces] - ages).mean() < 7  # a constant guess is 17 years out
    assert np.mean([face.gender == "male" for face in faces] == males) > 0.9
    same, different = (
        [analyzer.compare(faces[n], again[n - shift]).same_person for n in range(60)] for shift in (0, 1)
    )
    assert np.mean(same) > np.mean(different) + 0.3


def test_the_exported_model_tells_faces_from_things(model):
    network, rng = NamedModel(ModelSpec.load(model)), np.random.default_rng(100)
    faces = [network(drawn_face(rng, 30, n % 2, rng.normal(128, 32, (4, 4, 3))))["human"][0] for n in range(20)]
    walls = [network(drawn_wall(rng)[:112, :112].copy())["human"][0] for _ in range(20)]
    assert np.mean(np.subtract.outer(faces, walls) > 0) > 0.9


def test_the_card_compares_the_three_forms(model):
    card = model.with_suffix(".md").read_text()
    assert "| float | post-training int8 | QAT int8 |" in card
    assert "| age error, years |" in card


def test_a_model_that_drifts_is_not_written(run, model):
    with pytest.raises(ExportError, match=r"drifts.*identity"):
        export(replace(run, recipe=replace(run.recipe, drift={"identity": 1e-9})), run.folder / "strict")
    assert not (run.folder / "strict").exists()


def test_only_int8_passes(run, model):
    with pytest.raises(ExportError, match="not int8"):
        check_int8((run.folder / "forms/float.tflite").read_bytes())


def test_training_carries_on_from_the_shipped_checkpoint(tmp_path):
    recipe = replace(Recipe.load("own"), schedules={"branch": Schedule(40, 8, 2e-2)})
    train(run := Run(tmp_path / "run", recipe, drawn_folder(tmp_path, families=4)))
    rng = np.random.default_rng(1)
    faces = normalise(np.stack([drawn_face(rng, 50, male, rng.normal(128, 32, (4, 4, 3))) for male in (0, 1) * 8]))
    before, after = (load_network(path)(faces) for path in (CHECKPOINTS / "default.npz", run.network))
    assert np.array_equal(before["identity"], after["identity"])
    assert np.array_equal(before["human"], after["human"])
    assert np.mean(after["gender"][1::2]) > np.mean(after["gender"][::2]) + 1


@pytest.mark.parametrize("name", ["default", "fast", "group"])
def test_shipped_models_are_fit_and_match_their_checkpoints(name):
    content, spec = (MODELS / f"{name}.tflite").read_bytes(), ModelSpec.load(name)
    check_int8(content)
    kernels = [each.inputs[1].shape for each in operators(content) if each.name == "DEPTHWISE_CONV_2D"]
    assert max(height * width for _, height, width, _ in kernels) <= MAX_DEPTHWISE_TAPS
    assert len(content) <= (1.8e6 if name == "fast" else 4.5e6)
    pixels = np.asarray(example("collins").resize(spec.input["shape"][1:3], box=(160, 50, 290, 180)))
    wanted = load_network(CHECKPOINTS / f"{name}.npz")(normalise(pixels)[None])
    for output, found in NamedModel(spec)(pixels).items():
        assert np.abs(found - wanted[output][0]).mean() < 0.25 * np.abs(wanted[output]).mean() + 0.3 * (
            output == "gender"
        )


def test_the_detector_takes_the_same_path(tmp_path):
    names = [f"photo{number}" for number in range(24)]
    (images := tmp_path / "WIDER/WIDER_train/images/event").mkdir(parents=True)
    (tables := tmp_path / "WIDER/wider_face_split").mkdir()
    for name in names:
        example("collins").resize((128, 128)).save(images / f"{name}.jpg")

    def cells(*values):
        column = np.empty((len(values), 1), object)
        for row, value in enumerate(values):
            column[row, 0] = value
        return column

    columns = {"file": names, "face_bbx": [np.array([[44, 16, 24, 28]])] * 24, "invalid_label": [np.zeros((1, 1))] * 24}
    lists = {f"{key}_list": cells(cells(*values)) for key, values in columns.items()}
    savemat(tables / "wider_face_train.mat", lists | {"event_list": cells("event")})
    recipe = replace(Recipe.load("group"), schedules=dict.fromkeys(("tune", "qat"), Schedule(3, 4, 1e-4)), drift={})
    train(run := Run(tmp_path / "run", recipe, tmp_path, (tiny_yunet(tmp_path / "yunet.onnx"),)))
    spec, pixels = ModelSpec.load(export(run, tmp_path)), np.asarray(Image.open(images / "photo0.jpg"))[:96]
    logits, _ = detector.flatten(load_network(run.network)(normalise(pixels)[None]))
    best = GroupNetwork(spec, min_score=0).detect(pixels)[0]
    assert best.score == pytest.approx(face_scores(logits.numpy()).max(), abs=0.03)


@pytest.mark.parametrize("angle", [0, 0.7, np.pi])
def test_a_turned_view_learns_the_turned_face(angle):
    scene = scenes.Scene(np.asarray(example("collins"))[10:234, 120:344], np.array([[55.0, 55, 150, 170]]), (0, angle))
    seen = detector.flatten(load_network(CHECKPOINTS / "group.npz")(normalise(scene.pixels)[None]))
    logits, geometry = detector.view_targets(scene, *(each[0].numpy() for each in seen), angle)
    best = face_scores(logits).argmax()
    left_eye, right_eye = decode(geometry, anchors(scenes.VIEW, scenes.VIEW))[1][best, :2]
    assert face_scores(logits)[best] > 0.8
    assert np.angle((right_eye - left_eye) @ [1, 1j] * np.exp(1j * angle)) == pytest.approx(0, abs=0.2)
