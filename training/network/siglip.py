"""SigLIP's vision transformer, read from its published weights and given age and gender outputs.

It learnt from captioned pictures of every kind and period, so it judges a face by more than a few data sets can teach.
It is forty times the work of our network, and only ever teaches.
"""

import math
from pathlib import Path
from typing import Any, override

import numpy as np
import tensorflow as tf
import tf_keras as keras
from safetensors import SafetensorError, safe_open

from edge_runtime.arrays import Floats, knot_weights
from edge_runtime.errors import KinlensError
from edge_runtime.faces.align import CROP_SIZE
from training.network.branch import BRANCH_OUTPUTS

PREFIX = "vision_model."
GRID = 10  # A face is cut into this many patches a side. The work grows with its square.
HEAD_WIDTH = 64  # SigLIP's base and large sizes have attention heads of this width.


def read_siglip(path: Path) -> keras.Model:
    """Return the transformer in a `model.safetensors` file, for 112 x 112 faces, with untrained outputs."""
    weights = _vision_weights(path)
    face = keras.Input((CROP_SIZE, CROP_SIZE, 3), name="face")

    def dense(x: tf.Tensor, *names: str) -> tf.Tensor:
        """Apply these linear layers side by side."""
        kernel = np.vstack([weights[f"{name}.weight"] for name in names]).T
        bias = np.concatenate([weights[f"{name}.bias"] for name in names])
        return keras.layers.Dense(len(bias), weights=[kernel, bias], name=names[0])(x)

    def layer_norm(x: tf.Tensor, name: str) -> tf.Tensor:
        scale_and_shift = [weights[f"{name}.weight"], weights[f"{name}.bias"]]
        return keras.layers.LayerNormalization(epsilon=1e-6, weights=scale_and_shift, name=name)(x)

    tokens = _embed_patches(face, weights)
    blocks = {name.removesuffix(".layer_norm1.bias") for name in weights if name.endswith(".layer_norm1.bias")}
    for block in (f"encoder.layers.{number}" for number in range(len(blocks))):
        projections = [f"{block}.self_attn.{part}_proj" for part in "qkv"]
        attended = Attention(name=f"{block}.attention")(dense(layer_norm(tokens, f"{block}.layer_norm1"), *projections))
        tokens = keras.layers.Add(name=f"{block}.sum1")([tokens, dense(attended, f"{block}.self_attn.out_proj")])
        hidden = TanhGelu(name=f"{block}.gelu")(dense(layer_norm(tokens, f"{block}.layer_norm2"), f"{block}.mlp.fc1"))
        tokens = keras.layers.Add(name=f"{block}.sum2")([tokens, dense(hidden, f"{block}.mlp.fc2")])

    pooled = keras.layers.GlobalAveragePooling1D(name="pool")(layer_norm(tokens, "post_layernorm"))
    outputs = {name: keras.layers.Dense(size, name=f"branch_{name}")(pooled) for name, size in BRANCH_OUTPUTS.items()}
    return keras.Model(face, outputs)


def _vision_weights(path: Path) -> dict[str, Floats]:
    try:
        with safe_open(path, "numpy") as file:
            names = [name for name in file.offset_keys() if name.startswith(PREFIX)]
            weights = {name.removeprefix(PREFIX): file.get_tensor(name) for name in names}
    except SafetensorError as error:
        raise KinlensError(f"{path} is not a safetensors file") from error
    if "embeddings.patch_embedding.bias" not in weights:
        raise KinlensError(f"{path} does not hold a SigLIP vision model")
    return weights


def _embed_patches(face: tf.Tensor, weights: dict[str, Floats]) -> tf.Tensor:
    """Return one token for each patch. The published kernel and positions are resampled to fit the face."""
    kernel = weights["embeddings.patch_embedding.weight"]  # width x 3 x side x side
    patch_side = CROP_SIZE // GRID
    enlarge = _resampling(patch_side, kernel.shape[-1])  # This takes our patch to the size that the kernel expects.
    kernel = np.einsum("ocyx,ya,xb->abco", kernel, enlarge, enlarge, optimize=True)

    positions = weights["embeddings.position_embedding.weight"]
    published_grid = math.isqrt(len(positions))
    shrink = _resampling(published_grid, GRID)
    positions = np.einsum("ay,bx,yxo->abo", shrink, shrink, positions.reshape(published_grid, published_grid, -1))

    bias = weights["embeddings.patch_embedding.bias"]
    patches = keras.layers.Conv2D(len(bias), patch_side, patch_side, weights=[kernel, bias], name="patches")(face)
    tokens = keras.layers.Reshape((GRID**2, len(bias)), name="tokens")(patches)
    return Positions(weights=[positions.reshape(GRID**2, -1)], name="positions")(tokens)


def _resampling(old_count: int, new_count: int) -> Floats:
    """Return the matrix, new x old, that interpolates linearly between two divisions of one length into cells."""
    new_centres = (np.arange(new_count) + 0.5) * old_count / new_count - 0.5
    return knot_weights(new_centres, np.arange(old_count))


class Positions(keras.layers.Layer):  # type: ignore[misc]
    """Add to each token a learnt vector that tells where its patch lies."""

    @override
    def get_config(self) -> dict[str, Any]:
        return {"name": self.name, "dtype": self.dtype}

    @override
    def build(self, shape: tf.TensorShape) -> None:
        self.positions = self.add_weight("positions", shape[1:])

    @override
    def call(self, tokens: tf.Tensor) -> tf.Tensor:
        return tokens + self.positions


class Attention(keras.layers.Layer):  # type: ignore[misc]
    """Multi-head self-attention, given each token's queries, keys and values side by side."""

    @override
    def call(self, projected: tf.Tensor) -> tf.Tensor:
        _, token_count, total_width = projected.shape
        width = total_width // 3
        heads = tf.reshape(projected, [-1, token_count, 3, width // HEAD_WIDTH, HEAD_WIDTH])
        queries, keys, values = tf.unstack(heads, axis=2)
        scores = tf.einsum("nqhc,nkhc->nhqk", queries, keys) / HEAD_WIDTH**0.5
        shares = tf.cast(tf.nn.softmax(tf.cast(scores, tf.float32)), values.dtype)
        return tf.reshape(tf.einsum("nhqk,nkhc->nqhc", shares, values), [-1, token_count, width])


class TanhGelu(keras.layers.Layer):  # type: ignore[misc]
    """The approximation of GELU that SigLIP was trained with."""

    @override
    def call(self, x: tf.Tensor) -> tf.Tensor:
        return tf.cast(tf.nn.gelu(tf.cast(x, tf.float32), approximate=True), x.dtype)
