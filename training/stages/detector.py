"""The group detector: YuNet's layers, rebuilt for int8 and any picture size, and tuned on WIDER FACE."""

from pathlib import Path

import numpy as np
import tensorflow as tf
import tf_keras as keras

from edge_runtime.arrays import Floats
from edge_runtime.errors import KinlensError
from edge_runtime.faces.align import invert, transform
from edge_runtime.faces.boxes import iou
from edge_runtime.faces.detectors.group_network import STRIDES, anchors, decode
from edge_runtime.inference.manifest import normalise
from training.data.scenes import SCENE, VIEW, Scene, Scenes
from training.engine.loop import Batch, Loop, Losses
from training.network.equalise import equalise
from training.network.trunk import load_graph
from training.recipe import Run

Weights = list[Floats]  # a kernel in Keras's layout, and its bias
Unit = list[Weights]  # a 1 x 1 convolution, and the depthwise one that follows it

UNITS = 17  # before the outputs
PROBES = 32
# Fully tuned, it finds turned faces but loses upright ones. Weights this far along the way do both.
TUNED_SHARE = 0.3


def train_detector(teacher_file: Path, run: Run) -> keras.Model:
    """YuNet knows upright faces only. What it sees in a scene is turned with the view, to teach every angle."""
    scenes, teacher, student = Scenes(run.data), read_yunet(teacher_file), read_yunet(teacher_file)
    equalise(student, normalise(np.stack(scenes.views(np.random.default_rng(run.recipe.seed), PROBES))))
    upright = student.get_weights()
    teach = tf.function(lambda pictures: flatten(teacher(pictures)), autograph=False)

    def draw(rng: np.random.Generator, size: int) -> Batch:
        drawn = scenes.draw(rng, size // 2)
        seen = (x.numpy() for x in teach(normalise(np.stack([scene.pixels for scene in drawn]))))
        targets = [
            _targets(scene, logits, geometry, angle)
            for scene, logits, geometry in zip(drawn, *seen, strict=True)
            for angle in scene.angles
        ]
        views = [view for scene in drawn for view in scene.views()]
        return normalise(np.stack(views)), *(np.array(part, np.float32) for part in zip(*targets, strict=True))

    loop = Loop(run, "tune", student.trainable_variables)
    loop.run(draw, lambda _, pictures, *wanted: _losses(flatten(student(pictures)), wanted))
    student.set_weights(
        [old + TUNED_SHARE * (new - old) for old, new in zip(upright, student.get_weights(), strict=True)]
    )
    return student


def _targets(scene: Scene, logits: Floats, geometry: Floats, angle: float) -> tuple[Floats, Floats]:
    """Each cell of a view learns from the scene's cell beneath it. WIDER's boxes overrule false faces."""
    matrix, cells = scene.window(angle), anchors(VIEW, VIEW)
    origins, strides = cells[:, :2], cells[:, 2:]
    across = SCENE // strides
    column, row = np.hsplit(
        np.clip(transform(origins + strides / 2 - 1.5, invert(matrix)) // strides, 0, across - 1), 2
    )
    finer_cells = sum((SCENE // stride) ** 2 * (stride < strides) for stride in STRIDES)
    sources = (finer_cells + row * across + column).astype(int).ravel()
    logits, (boxes, landmarks) = logits[sources], decode(geometry[sources], anchors(SCENE, SCENE)[sources])
    for cell in np.flatnonzero(logits[:, 1] > -3):
        if iou(boxes[cell], scene.boxes).max() < 0.2:
            logits[cell, 1] = -4
    points = transform(np.concatenate([(boxes[:, None, :2] + boxes[:, None, 2:]) / 2, landmarks], axis=1), matrix)
    offsets = (points - origins[:, None]) / strides[:, None]
    sides = np.sqrt((boxes[:, 2:] - boxes[:, :2]) ** 2 @ matrix[:, :2] ** 2)
    return logits, np.hstack([offsets[:, 0], np.log(sides / strides), offsets[:, 1:].reshape(-1, 10)])


def flatten(outputs: dict[str, tf.Tensor]) -> tuple[tf.Tensor, tf.Tensor]:
    """The logits and the geometry of every cell, in the order of `anchors`."""
    levels = ([outputs[f"{part}{stride}"] for stride in STRIDES] for part in ("logits", "geometry"))
    logits, geometry = (tf.concat([tf.reshape(x, (tf.shape(x)[0], -1, x.shape[-1])) for x in xs], 1) for xs in levels)
    return logits, geometry


def imitation(found: dict[str, tf.Tensor], wanted: dict[str, tf.Tensor]) -> Losses:
    return _losses(flatten(found), flatten(wanted))


def _losses(found: tuple[tf.Tensor, ...], wanted: tuple[tf.Tensor, ...]) -> Losses:
    """Only the second logit, that of a face being there at all, matters away from faces."""
    targets = tf.sigmoid(wanted[0])
    presence, faces = targets[..., 1], tf.reduce_sum(targets[..., 1]) + 1
    entropy = tf.nn.sigmoid_cross_entropy_with_logits
    divergence = entropy(targets, found[0]) - entropy(targets, wanted[0])
    return {
        "score": tf.reduce_sum(divergence[..., 1] + presence * divergence[..., 0]) / faces,
        "geometry": tf.reduce_sum(presence * tf.reduce_mean(tf.abs(found[1] - wanted[1]), axis=-1)) / faces,
    }


def read_yunet(path: Path) -> keras.Model:
    graph, constants = load_graph(path)
    layers = [[constants[name] for name in node.input[1:]] for node in graph.node if node.op_type == "Conv"]
    if len(layers) != 1 + 2 * (UNITS + 12):
        raise KinlensError(f"{path} is not YuNet")
    (kernel, bias), *layers = ([kernel.transpose(2, 3, 1, 0), bias] for kernel, bias in layers)
    stem = [kernel[:, :, ::-1] * 128, bias + kernel.sum(axis=(0, 1, 2)) * 128]  # from BGR bytes to normalised RGB
    units = [layers[place : place + 2] for place in range(0, len(layers), 2)]
    quality, box, presence, landmarks = (units[start : start + 3] for start in range(UNITS, len(units), 3))
    heads = {
        f"{part}{stride}": _side_by_side(first, second)
        for part, firsts, seconds in (("logits", quality, presence), ("geometry", box, landmarks))
        for stride, first, second in zip(STRIDES, firsts, seconds, strict=True)
    }
    return build_detector(stem, units[:UNITS], heads)


def _side_by_side(first: Unit, second: Unit) -> Unit:
    return [[np.concatenate(pair, -1) for pair in zip(*both, strict=True)] for both in zip(first, second, strict=True)]


def build_detector(stem: Weights, units: list[Unit], heads: dict[str, Unit]) -> keras.Model:
    waiting, layers = iter(units), keras.layers

    def unit(x: tf.Tensor, weights: Unit, activation: str | None = "relu", name: str | None = None) -> tf.Tensor:
        pointwise, (kernel, bias) = weights
        x = layers.Conv2D(len(bias), 1, weights=pointwise)(x)
        depthwise = [kernel.transpose(0, 1, 3, 2), bias]
        return layers.DepthwiseConv2D(3, padding="same", activation=activation, weights=depthwise, name=name)(x)

    def stage(x: tf.Tensor, count: int = 1) -> tf.Tensor:
        for _ in range(count):
            x = unit(x, next(waiting))
        return x

    def join(fine: tf.Tensor, coarse: tf.Tensor) -> tf.Tensor:
        """Unlike a resize, this enlargement stays in XNNPACK and has no fixed size."""
        return layers.Add()([fine, tf.nn.depth_to_space(layers.Concatenate()([coarse] * 4), 2)])

    picture = keras.Input((None, None, 3), name="picture")
    x = stage(layers.Conv2D(len(stem[1]), 3, 2, "same", activation="relu", weights=stem)(picture))
    x = stage(layers.MaxPool2D()(x), 4)
    fine, middle, coarse = (x := stage(layers.MaxPool2D()(x), 2) for _ in STRIDES)
    coarse = stage(coarse)
    middle = stage(join(middle, coarse))
    fine = stage(join(fine, middle))
    features = {stride: stage(x) for stride, x in zip(STRIDES, (fine, middle, coarse), strict=True)}
    names = {f"{part}{stride}": x for stride, x in features.items() for part in ("logits", "geometry")}
    return keras.Model(picture, {name: unit(x, heads[name], None, name) for name, x in names.items()})
