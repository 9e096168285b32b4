"""Say what one TFLite network costs: as a job to time, and by counting its arithmetic."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edge_runtime.inference.model import Model
from export.operators import operators

WEIGHTED_OPERATORS = ("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED")
NOISE_RANGE = (-100, 100)  # A network's time does not depend on its input, and these values fit in int8.


class Cost(NamedTuple):
    """Counts what the convolutions and the dense layers of a network hold and do."""

    parameters: int
    multiply_adds: int  # For one picture.


def job(file: Path) -> Callable[[], object]:
    """Load a network, and return a function that runs it once on noise, on one thread."""
    model = Model(file)
    image = np.random.default_rng(0).integers(*NOISE_RANGE, (model.input_size, model.input_size, 3))
    return partial(model, image.astype(model.input_type))


def cost(content: bytes) -> Cost:
    """Count the parameters and the multiply-adds in the bytes of a TFLite file."""
    parameters = 0
    multiply_adds = 0
    for operator in operators(content):
        if operator.name in WEIGHTED_OPERATORS and (kernel := operator.inputs[1]):
            weights = int(np.prod(kernel.shape, dtype=np.int64))
            output_shape = operator.outputs[0].shape
            biases = int(output_shape[-1])
            positions = int(np.prod(output_shape[:-1], dtype=np.int64))  # Each weight is used once at each of them.
            parameters += weights + biases
            multiply_adds += weights * positions
    return Cost(parameters, multiply_adds)
