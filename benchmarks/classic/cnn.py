"""The recipe for Levi and Hassner's network and for LMTCNN: from nothing, on eight age groups and gender together."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator

from benchmarks.classic.method import Method, Subject
from edge_runtime.arrays import Floats, sigmoid
from edge_runtime.inference.model import Model

SIZE = 99  # a window of the aligned crop, which training moves about. The papers' is 227.
STEPS, BATCH, RATE = 2000, 48, 6e-4
MIDDLE = np.s_[10 : 10 + SIZE, 6 : 6 + SIZE]


def describe(subject: Subject) -> Floats:
    return subject.pixels  # type: ignore[return-value]


class Estimator(BaseEstimator):  # type: ignore[misc]
    """Its labels have two columns: the age group's number, and whether male."""

    def __init__(self, architecture: str, steps: int = STEPS, batch: int = BATCH) -> None:
        self.architecture, self.steps, self.batch = architecture, steps, batch

    def fit(self, crops: Floats, labels: Floats) -> Self:
        import tf_keras as keras

        from benchmarks import architectures
        from export.convert import float_file

        keras.utils.set_random_seed(0)
        network, rng = getattr(architectures, self.architecture)(SIZE), np.random.default_rng(0)
        rates = keras.optimizers.schedules.CosineDecay(
            0.0, self.steps, warmup_target=RATE, warmup_steps=self.steps // 20
        )
        losses = keras.losses.SparseCategoricalCrossentropy(True), keras.losses.BinaryCrossentropy(True)
        network.compile(keras.optimizers.Adam(rates), dict(zip(("age", "gender"), losses, strict=True)))
        for _ in range(self.steps):
            chosen, (top, left) = rng.integers(len(crops), size=self.batch), rng.integers((7, 3), (14, 10))
            windows = crops[chosen, top : top + SIZE, left : left + SIZE][:, :, :: rng.choice((1, -1))]
            network.train_on_batch(_standard(windows), {"age": labels[chosen, 0], "gender": labels[chosen, 1]})
        with TemporaryDirectory() as scratch:
            (file := Path(scratch, "network.tflite")).write_bytes(float_file(network, SIZE))
            self.model_ = Model(file)
        return self

    def predict(self, crops: Floats) -> Floats:
        outputs = (sorted(self.model_(_standard(crop[MIDDLE])), key=len) for crop in crops)
        return np.array([(groups.argmax(), sigmoid(male[0]) > 0.5) for male, groups in outputs], float)


def _standard(windows: Floats) -> Floats:
    values, axes = windows.astype(np.float32), (-3, -2, -1)
    standard: Floats = (values - values.mean(axes, keepdims=True)) / (values.std(axes, keepdims=True) + 1)
    return standard


LEVI_HASSNER, LMTCNN = (Method(describe, partial(Estimator, each)) for each in ("levi_hassner", "lmtcnn"))
