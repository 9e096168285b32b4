"""Rewrite a PReLU network, without changing what it computes, so that dropping its slopes loses the least."""

from copy import deepcopy

import numpy as np
import tf_keras as keras

from edge_runtime.arrays import Floats
from training.network.trunk import WEIGHTED, Step, wire


def rectify(steps: list[Step], faces: Floats) -> list[Step]:
    """Return the network with each channel at unit size, and turned so that ReLU keeps its stronger half."""
    steps = deepcopy(steps)
    sites = _activation_sites(steps)
    tensors = wire(steps)
    probe = keras.Model(tensors["face"], {before.name: tensors[before.name] for before, _, _ in sites})
    values = probe(faces)
    for before, activation, after in sites:
        x = values[before.name].numpy().reshape(-1, len(before.weights[1]))
        (slopes,) = activation.weights
        positive = (np.maximum(x, 0) ** 2).mean(axis=0)
        negative = (np.minimum(x, 0) ** 2).mean(axis=0)
        turned = slopes**2 * negative > positive
        size = np.sqrt(np.where(turned, negative, positive) + 0.05 * (positive + negative) + 1e-8)
        # A channel is turned by the identity prelu(x, a) = -a * prelu(-x, 1 / a).
        _scale_outputs(before, np.where(turned, -1, 1) / size)
        _scale_inputs(after, np.where(turned, -slopes, 1) * size)
        slopes[turned] = 1 / slopes[turned]
    if sites[-1][2] is steps[-1]:
        _make_exact(steps, *sites[-1])
    return steps


def _activation_sites(steps: list[Step]) -> list[tuple[Step, Step, Step]]:
    """Return each PReLU that stands alone between two layers, in the middle of those layers."""
    readers = {step.name: [other for other in steps if step.name in other.inputs] for step in steps}
    sites = []
    for before in steps:
        match readers[before.name]:
            case [activation] if before.op in WEIGHTED and activation.op == "PRelu":
                match readers[activation.name]:
                    case [after] if after.op in WEIGHTED:
                        sites.append((before, activation, after))
    return sites


def _scale_outputs(step: Step, factors: Floats) -> None:
    step.weights[0] *= factors[:, None] if step.op == "Depthwise" else factors
    step.weights[1] *= factors


def _scale_inputs(step: Step, factors: Floats) -> None:
    step.weights[0] *= factors[:, None]


def _make_exact(steps: list[Step], before: Step, activation: Step, after: Step) -> None:
    """Keep both halves of the last, narrow activation, which is cheap: prelu(x, a) = relu(x) - a * relu(-x)."""
    (slopes,) = activation.weights
    before.weights = [np.concatenate([weights, -weights], axis=-1) for weights in before.weights]
    activation.weights = [np.zeros(2 * len(slopes))]
    kernel = np.vstack([np.eye(len(slopes)), np.diag(-slopes)])[None, None]
    join = Step("Conv", f"{activation.name}_join", [activation.name], [kernel, np.zeros(len(slopes))])
    after.inputs = [join.name]
    steps.insert(steps.index(after), join)
