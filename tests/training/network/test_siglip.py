import numpy as np
import pytest
import tf_keras as keras
from safetensors.numpy import load_file, save_file
from scipy.special import softmax

from edge_runtime.errors import KinlensError
from tests.synthetic import tiny_siglip
from training.network.siglip import GRID, read_siglip

PATCH = 112 // GRID


def reference_features(weights, face):
    """The published equations, one head at a time."""

    def linear(x, name):
        return x @ weights[f"{name}.weight"].reshape(-1, x.shape[-1]).T + weights[f"{name}.bias"]

    def norm(x, name):
        standard = (x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, keepdims=True)
        return standard * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    starts = range(0, GRID * PATCH, PATCH)
    patches = np.array([face[y : y + PATCH, x : x + PATCH].transpose(2, 0, 1).ravel() for y in starts for x in starts])
    tokens = linear(patches, "embeddings.patch_embedding") + weights["embeddings.position_embedding.weight"]
    block = "encoder.layers.0"
    normed = norm(tokens, f"{block}.layer_norm1")
    heads = zip(*(np.hsplit(linear(normed, f"{block}.self_attn.{part}_proj"), 2) for part in "qkv"), strict=True)
    attended = np.hstack([softmax(queries @ keys.T / 8, axis=1) @ values for queries, keys, values in heads])
    tokens += linear(attended, f"{block}.self_attn.out_proj")
    hidden = linear(norm(tokens, f"{block}.layer_norm2"), f"{block}.mlp.fc1")
    hidden *= (1 + np.tanh(np.sqrt(2 / np.pi) * (hidden + 0.044715 * hidden**3))) / 2
    return norm(tokens + linear(hidden, f"{block}.mlp.fc2"), "post_layernorm").mean(axis=0)


def pooled(path, face):
    network = read_siglip(path)
    return keras.Model(network.input, network.get_layer("pool").output)(face[None]).numpy()[0]


def test_it_computes_the_published_transformer(tmp_path):
    path = tiny_siglip(tmp_path / "model.safetensors", patch_side=PATCH, grid=GRID)
    weights = {name.removeprefix("vision_model."): values for name, values in load_file(path).items()}
    face = np.random.default_rng(0).uniform(-1, 1, (112, 112, 3)).astype(np.float32)
    assert pooled(path, face) == pytest.approx(reference_features(weights, face), abs=1e-3)


def test_a_resampled_kernel_answers_an_even_colour_as_the_published_one_does(tmp_path):
    path = tiny_siglip(tmp_path / "model.safetensors")
    published = load_file(path)["vision_model.embeddings.patch_embedding.weight"]
    kernel, _ = read_siglip(path).get_layer("patches").get_weights()
    assert pytest.approx(published.sum(axis=(2, 3)), abs=1e-4) == kernel.sum(axis=(0, 1)).T


def test_other_files_are_refused_by_name(tmp_path):
    (text := tmp_path / "notes.txt").write_text("These are not weights.")
    save_file({"text_model.weight": np.zeros(3)}, other := tmp_path / "other.safetensors")
    for path, cause in ((text, "not a safetensors file"), (other, "does not hold a SigLIP vision model")):
        with pytest.raises(KinlensError, match=cause):
            read_siglip(path)
