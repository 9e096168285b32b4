"""Train Levi and Hassner's network, or LMTCNN, from random weights, on eight age groups and gender together."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self, cast

import numpy as np
from sklearn.base import BaseEstimator

from benchmarks.classic.method import Method, Subject
from edge_runtime.arrays import Floats, sigmoid
from edge_runtime.inference.model import Model

# The network sees a window of the aligned crop, which training moves about. The papers' input is 227 pixels.
WINDOW_SIZE = 99
MIDDLE_CORNER = np.array([10, 6])  # The top and the left of the window at prediction.
MAX_SHIFT = 3  # Pixels, each way.
# This budget takes minutes on two cores.
STEPS = 2000
BATCH = 48
LEARNING_RATE = 6e-4
WARM_UP_SHARE = 0.05  # Of the steps.


def describe(subject: Subject) -> Floats:
    """Return the crop itself, since a network makes its own features."""
    return cast(Floats, subject.pixels)


class Estimator(BaseEstimator):  # type: ignore[misc]
    """Learns and predicts labels of two columns: the age group's number, and 1 for male."""

    def __init__(self, architecture: str, steps: int = STEPS, batch: int = BATCH) -> None:
        """Take the name of a function in `benchmarks.peers.architectures`, and the training budget."""
        self.architecture = architecture
        self.steps = steps
        self.batch = batch

    def fit(self, crops: Floats, labels: Floats) -> Self:
        """Train on crops, n x 112 x 112 x 3. The result is kept as a TFLite model, so that it is timed as ours are."""
        from export.convert import float_file

        network = self._compiled_network()
        rng = np.random.default_rng(0)
        for _ in range(self.steps):
            chosen = rng.integers(len(crops), size=self.batch)
            top, left = rng.integers(MIDDLE_CORNER - MAX_SHIFT, MIDDLE_CORNER + MAX_SHIFT + 1)
            direction = rng.choice((1, -1))  # Half the batches are mirrored.
            windows = _window(crops[chosen], top, left)[:, :, ::direction]
            network.train_on_batch(_standardised(windows), {"age": labels[chosen, 0], "gender": labels[chosen, 1]})
        with TemporaryDirectory() as scratch:
            file = Path(scratch, "network.tflite")
            file.write_bytes(float_file(network, WINDOW_SIZE))
            self.model_ = Model(file)
        return self

    def predict(self, crops: Floats) -> Floats:
        """Return the labels of each crop, n x 2."""
        top, left = MIDDLE_CORNER
        labels = []
        for window in _window(crops, top, left):
            gender_logit, age_logits = sorted(self.model_(_standardised(window)), key=len)
            labels.append((age_logits.argmax(), sigmoid(gender_logit[0]) > 0.5))
        return np.array(labels, float)

    def _compiled_network(self) -> Any:
        """Build the network. TensorFlow is imported here, so that the processes that describe faces are spared it."""
        import tf_keras as keras

        from benchmarks.peers import architectures

        keras.utils.set_random_seed(0)
        network = getattr(architectures, self.architecture)(WINDOW_SIZE)
        rates = keras.optimizers.schedules.CosineDecay(
            0.0, self.steps, warmup_target=LEARNING_RATE, warmup_steps=int(self.steps * WARM_UP_SHARE)
        )
        losses = {
            "age": keras.losses.SparseCategoricalCrossentropy(from_logits=True),
            "gender": keras.losses.BinaryCrossentropy(from_logits=True),
        }
        network.compile(keras.optimizers.Adam(rates), losses)
        return network


LEVI_HASSNER = Method(describe, partial(Estimator, "levi_hassner"))
LMTCNN = Method(describe, partial(Estimator, "lmtcnn"))


def _window(crops: Floats, top: int, left: int) -> Floats:
    return crops[:, top : top + WINDOW_SIZE, left : left + WINDOW_SIZE]


def _standardised(windows: Floats) -> Floats:
    """Give each picture a mean of zero and a standard deviation of nearly one."""
    values = windows.astype(np.float32)
    picture = (-3, -2, -1)
    standardised: Floats = (values - values.mean(picture, keepdims=True)) / (values.std(picture, keepdims=True) + 1)
    return standardised
