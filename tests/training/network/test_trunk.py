import numpy as np
import onnxruntime
import pytest
import tf_keras as keras

from edge_runtime.arrays import unit
from tests.synthetic import tiny_recogniser
from training.network.prune import prune
from training.network.rectify import rectify
from training.network.reshape import with_late_blocks, with_view, without_blocks
from training.network.trunk import read_onnx, wire, with_relu

FACES = np.random.default_rng(0).uniform(-1, 1, (32, 112, 112, 3)).astype(np.float32)


@pytest.fixture(scope="module")
def teacher(tmp_path_factory):
    return tiny_recogniser(tmp_path_factory.mktemp("teacher") / "tiny.onnx")


def embed(steps, relu=False, faces=FACES):
    tensors = wire(steps)
    network = keras.Model(tensors["face"], tensors["embedding"])
    return (with_relu(network) if relu else network)(faces).numpy()[:, 0, 0]


def test_keras_computes_what_onnx_does(teacher):
    (wanted,) = onnxruntime.InferenceSession(teacher).run(None, {"face": FACES.transpose(0, 3, 1, 2)})
    assert embed(read_onnx(teacher)) == pytest.approx(wanted, abs=1e-3)


def test_rectifying_changes_nothing_but_suits_relu(teacher):
    steps = read_onnx(teacher)
    rectified, wanted = rectify(steps, FACES), embed(steps)
    assert embed(rectified) == pytest.approx(wanted, abs=1e-3)
    assert np.abs(embed(rectified, relu=True) - wanted).mean() < np.abs(embed(steps, relu=True) - wanted).mean()


def test_pruning_gives_up_the_channels_that_do_nothing(teacher):
    steps = read_onnx(teacher)
    reader = steps[[step.op for step in steps].index("Add") - 1]
    reader.weights[0][:, :, ::2] = 0
    pruned = prune(steps, FACES, 0.99, seed=0)
    assert pruned[steps.index(reader)].weights[0].shape[2] == 16
    assert (unit(embed(pruned)) * unit(embed(steps))).sum(axis=1).min() > 0.999


def test_a_narrower_view_ignores_the_border(teacher):
    steps, framed = with_view(read_onnx(teacher), 96, 80), FACES.copy()
    framed[:, :12] = framed[:, :, :8] = 0
    assert np.array_equal(embed(steps, faces=framed), embed(steps))
    framed[:, 12] = 0
    assert not np.array_equal(embed(steps, faces=framed), embed(steps))


def test_a_dropped_block_is_one_that_adds_nothing(teacher):
    steps = read_onnx(teacher)
    shorter = without_blocks(steps, 1)
    last_of_block = steps[[step.op for step in steps].index("Add") - 1]
    last_of_block.weights = [0 * weights for weights in last_of_block.weights]
    assert len(shorter) == len(steps) - 4
    assert embed(shorter) == pytest.approx(embed(steps), abs=1e-4)


def test_added_blocks_take_part_but_change_little(teacher):
    steps = read_onnx(teacher)
    before, after = embed(steps), embed(with_late_blocks(steps, 2, FACES, seed=0))
    assert 0.01 < np.abs(after - before).mean() / np.abs(before).mean() < 0.3
