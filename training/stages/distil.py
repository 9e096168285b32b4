"""Teach a small network with ReLU, which XNNPACK can run in int8, to answer as its mentor does."""

import tensorflow as tf
import tf_keras as keras

from training.data.views import ViewBatches, Views
from training.engine.loop import Loop, Losses
from training.engine.losses import Outputs, imitation
from training.engine.precision import normalised, trained_as_copy
from training.network.branch import split_weights
from training.network.trunk import Leaky, with_relu
from training.recipe import Run
from training.stages.mentors import Mentor

FADE = 0.05  # The PReLU slopes shrink to zero over this share of the steps.


def distil(student: keras.Model, mentor: Mentor, batches: ViewBatches, run: Run) -> keras.Model:
    """Return the student after it has imitated the mentor, with ReLU in place of any PReLU."""
    with trained_as_copy(student) as model:
        imitate = Imitation(model)

        def losses(progress: tf.Tensor, *columns: tf.Tensor) -> Losses:
            views = Views(*columns)
            wanted = tf.nest.map_structure(tf.stop_gradient, mentor(normalised(views.clear)))
            return imitate(progress, views.hard, wanted)

        Loop(run, "distil", *split_weights(model)).run(batches, losses)
    return with_relu(student)


class Imitation:
    """The student's losses on one batch. Each call also fades its slopes to where the progress has them."""

    def __init__(self, student: keras.Model) -> None:
        self._student = student
        self._slopes = [(layer.slopes, layer.slopes.numpy()) for layer in student.layers if isinstance(layer, Leaky)]

    def __call__(self, progress: tf.Tensor, pixels: tf.Tensor, wanted: Outputs) -> Losses:
        """Compare the student's answers to these bytes with the mentor's, which are `wanted`."""
        for variable, whole in self._slopes:
            variable.assign(whole * tf.maximum(1 - progress / FADE, 0))
        return imitation(self._student(normalised(pixels)), wanted)
