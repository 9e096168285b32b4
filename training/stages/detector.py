"""Train the group detector: YuNet, tuned on WIDER FACE to find faces at any angle."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import tensorflow as tf
import tf_keras as keras

from edge_runtime.arrays import Floats, Indices
from edge_runtime.faces.align import invert, transform
from edge_runtime.faces.boxes import iou
from edge_runtime.faces.detectors.group_network import STRIDES, anchors, decode
from edge_runtime.inference.manifest import normalise
from training.data.scenes import SCENE, VIEW, Scene, Scenes
from training.engine.loop import Batch, Loop, Losses
from training.engine.losses import Outputs, binary_divergence
from training.network.equalise import equalise
from training.network.yunet import read_yunet
from training.recipe import Run

EQUALISING_VIEWS = 32
# Fully tuned, it finds turned faces but loses upright ones. Weights this far along the way do both.
TUNED_SHARE = 0.3
QUALITY, PRESENCE = 0, 1  # A cell's two logits: how good its box is, and whether a face is there at all.
# A cell with a presence over the first logit, whose box overlaps no true face by this IoU, is taught the second.
MIN_SUSPECT_LOGIT = -3
MIN_TRUE_IOU = 0.2
ABSENT_LOGIT = -4


class Cells(NamedTuple):
    """The detector's answers for every cell, in the order of `anchors`."""

    logits: tf.Tensor  # pictures x cells x 2
    geometry: tf.Tensor  # pictures x cells x 14: a centre, the logarithms of two sides, and five landmarks, in strides


def train_detector(teacher_file: Path, run: Run) -> keras.Model:
    """Return the tuned detector. YuNet knows upright faces only, so what it sees in a scene is turned with the view."""
    scenes = Scenes(run.data)
    teacher = read_yunet(teacher_file)
    student = read_yunet(teacher_file)
    equalise(student, normalise(np.stack(scenes.views(np.random.default_rng(run.recipe.seed), EQUALISING_VIEWS))))
    upright_weights = student.get_weights()
    teach = tf.function(lambda pictures: flatten(teacher(pictures)), autograph=False)

    def draw(rng: np.random.Generator, size: int) -> Batch:
        drawn = scenes.draw(rng, size // 2)
        seen = teach(normalise(np.stack([scene.pixels for scene in drawn])))
        targets = [
            view_targets(scene, logits, geometry, angle)
            for scene, logits, geometry in zip(drawn, seen.logits.numpy(), seen.geometry.numpy(), strict=True)
            for angle in scene.angles
        ]
        views = np.stack([view for scene in drawn for view in scene.views()])
        wanted_logits, wanted_geometry = zip(*targets, strict=True)
        return normalise(views), np.array(wanted_logits, np.float32), np.array(wanted_geometry, np.float32)

    def losses(_: tf.Tensor, views: tf.Tensor, logits: tf.Tensor, geometry: tf.Tensor) -> Losses:
        return _losses(flatten(student(views)), Cells(logits, geometry))

    Loop(run, "tune", student.trainable_variables).run(draw, losses)
    pairs = zip(upright_weights, student.get_weights(), strict=True)
    student.set_weights([upright + TUNED_SHARE * (tuned - upright) for upright, tuned in pairs])
    return student


def view_targets(scene: Scene, logits: Floats, geometry: Floats, angle: float) -> tuple[Floats, Floats]:
    """Return the logits and the geometry for each cell of the view at `angle`, given the teacher's for the scene.

    Each cell learns from the scene's cell beneath it. WIDER's boxes overrule false faces.
    """
    matrix = scene.window(angle)
    cells = anchors(VIEW, VIEW)
    origins, strides = cells[:, :2], cells[:, 2:]
    beneath = _cells_beneath(origins, strides, matrix)
    logits = logits[beneath]
    boxes, landmarks = decode(geometry[beneath], anchors(SCENE, SCENE)[beneath])
    for cell in np.flatnonzero(logits[:, PRESENCE] > MIN_SUSPECT_LOGIT):
        if iou(boxes[cell], scene.boxes).max() < MIN_TRUE_IOU:
            logits[cell, PRESENCE] = ABSENT_LOGIT

    centres = (boxes[:, None, :2] + boxes[:, None, 2:]) / 2
    points = transform(np.concatenate([centres, landmarks], axis=1), matrix)
    offsets = (points - origins[:, None]) / strides[:, None]
    sides = np.sqrt((boxes[:, 2:] - boxes[:, :2]) ** 2 @ matrix[:, :2] ** 2)  # A face turns as an ellipse does.
    return logits, np.hstack([offsets[:, 0], np.log(sides / strides), offsets[:, 1:].reshape(len(cells), -1)])


def _cells_beneath(origins: Floats, strides: Floats, scene_to_view: Floats) -> Indices:
    """Return, for each cell of a view, the number of the scene's cell of the same stride that lies beneath it."""
    cells_across = SCENE // strides
    middles = transform(origins + strides / 2 - 1.5, invert(scene_to_view))
    column, row = np.hsplit(np.clip(middles // strides, 0, cells_across - 1), 2)
    finer_cells = sum((SCENE // stride) ** 2 * (stride < strides) for stride in STRIDES)
    numbers: Indices = (finer_cells + row * cells_across + column).astype(int).ravel()
    return numbers


def flatten(outputs: Outputs) -> Cells:
    """Return the grids of all the strides as one list of cells."""

    def joined(part: str) -> tf.Tensor:
        grids = [outputs[f"{part}{stride}"] for stride in STRIDES]
        return tf.concat([tf.reshape(grid, (tf.shape(grid)[0], -1, grid.shape[-1])) for grid in grids], axis=1)

    return Cells(joined("logits"), joined("geometry"))


def imitation(found: Outputs, wanted: Outputs) -> Losses:
    """Measure how far one detector's outputs are from another's."""
    return _losses(flatten(found), flatten(wanted))


def _losses(found: Cells, wanted: Cells) -> Losses:
    """Away from faces, only the presence matters."""
    presence = tf.sigmoid(wanted.logits[..., PRESENCE])
    face_cells = tf.reduce_sum(presence) + 1
    divergence = binary_divergence(found.logits, wanted.logits)
    geometry_errors = tf.reduce_mean(tf.abs(found.geometry - wanted.geometry), axis=-1)
    return {
        "score": tf.reduce_sum(divergence[..., PRESENCE] + presence * divergence[..., QUALITY]) / face_cells,
        "geometry": tf.reduce_sum(presence * geometry_errors) / face_cells,
    }
