"""Narrow a trunk to a share of its cost, giving up the channels that its embedding misses least.

The harm of a cut is estimated to second order, from the covariance of each layer's inputs and of the
gradients at its outputs. The layers that read what remains are refitted by least squares.
"""

from copy import deepcopy
from dataclasses import dataclass, field

import numpy as np
import tensorflow as tf
import tf_keras as keras

from edge_runtime.arrays import Floats
from training.network.equalise import random_rotation
from training.network.trunk import Step, wire

GRAIN = 16  # Widths stay multiples of this, which suits every SIMD kernel.
OUTPUT_COST = 32  # Requantizing one int8 output takes about as long as this many multiply-adds.
DEPTHWISE_COST = 32  # So does one output of a depthwise layer.


@dataclass
class Reader:
    """A 1 x 1 convolution, with the statistics of its inputs and the harm that an error in them does."""

    step: Step
    mean: Floats
    covariance: Floats
    harm: Floats

    def refit(self, basis: Floats) -> Floats:
        """Return the matrix that best recovers the centred inputs from their image in `basis`."""
        return np.linalg.solve(basis.T @ self.covariance @ basis, basis.T @ self.covariance)

    def loss(self, basis: Floats) -> float:
        """Return the harm of keeping only the inputs' image in `basis`, channels x kept."""
        return float(np.sum(self.harm * (self.covariance - self.covariance @ basis @ self.refit(basis))))


@dataclass(eq=False)
class Bundle:
    """Tensors that share their channels: what convolutions write, until the next convolutions read it."""

    members: list[Step] = field(default_factory=list)
    readers: list[Reader] = field(default_factory=list)

    @property
    def linear(self) -> bool:
        """A residual stream may be turned to any basis. Elsewhere channels can only be kept or dropped."""
        return all(step.op in ("Conv", "Add") for step in self.members)

    def ranked_basis(self) -> Floats:
        """Return a basis of the channels, with its columns in order of worth."""
        if not self.linear:
            return np.eye(len(self.readers[0].mean))[:, _rank_channels(self.readers[0])]
        values, vectors = np.linalg.eigh(np.sum([reader.harm for reader in self.readers], axis=0))
        root = vectors * np.sqrt(np.maximum(values, values.mean() / 100) / values.mean())
        spread = np.sum([reader.covariance * np.trace(reader.harm) for reader in self.readers], axis=0)
        basis: Floats = root @ np.linalg.eigh(root.T @ spread @ root).eigenvectors[:, ::-1]
        return basis


def prune(steps: list[Step], faces: Floats, share: float, seed: int) -> list[Step]:
    """Return the network narrowed to this share of its running time, as judged on these normalised faces."""
    steps = deepcopy(steps)
    readers, shapes = _measure(steps, faces, np.random.default_rng(seed))
    bundles = _bundles(steps, readers)
    bases = [bundle.ranked_basis() for bundle in bundles]
    for bundle, ranked, width in zip(bundles, bases, _widths(steps, shapes, bundles, bases, share), strict=True):
        basis = ranked[:, :width]
        if bundle.linear:
            basis = basis @ random_rotation(width, seed)
        for step in bundle.members:
            step.weights = [basis.T @ w if step.op == "Depthwise" and w.ndim > 1 else w @ basis for w in step.weights]
        for reader in bundle.readers:
            kernel, bias = reader.step.weights
            recover = reader.refit(basis)
            lost_mean = reader.mean - reader.mean @ basis @ recover
            reader.step.weights = [recover @ kernel, bias + lost_mean @ kernel[0, 0]]
    return steps


def _measure(steps: list[Step], faces: Floats, rng: np.random.Generator) -> tuple[list[Reader], dict[str, list[int]]]:
    """Return a `Reader` for each 1 x 1 convolution, and the shape of every step's output."""
    tensors = wire(steps)
    probe = keras.Model(tensors["face"], tensors)
    pointwise = [step for step in steps if step.op == "Conv" and step.weights[0].shape[0] == 1]
    pointwise = [step for step in pointwise if tensors[step.name].shape[1] > 1]  # One sample a face is too few.

    def moments(batch: tf.Tensor, direction: tf.Tensor) -> list[list[tf.Tensor]]:
        with tf.GradientTape() as tape:
            tape.watch(batch)
            values = probe(batch)
            change = tf.math.l2_normalize(values["embedding"][:, 0, 0], axis=-1) * direction
        found = []
        for step, gradient in zip(pointwise, tape.gradient(change, [values[s.name] for s in pointwise]), strict=True):
            inputs = values[step.inputs[0]]
            inputs = tf.reshape(inputs, [-1, inputs.shape[-1]])
            slopes = tf.reshape(gradient, [-1, gradient.shape[-1]])
            input_squares = tf.matmul(inputs, inputs, transpose_a=True) / len(inputs)
            slope_squares = tf.matmul(slopes, slopes, transpose_a=True) / len(batch)
            found.append([tf.reduce_mean(inputs, axis=0), input_squares, slope_squares])
        return found

    # Gradients along random directions of the embedding stand for those along all of them.
    batches = np.array_split(faces, max(len(faces) // 16, 1))
    size = tensors["embedding"].shape[-1]
    measure = tf.function(moments)
    measured = [measure(tf.constant(b), tf.constant(rng.normal(size=(len(b), size)), tf.float32)) for b in batches]
    readers = []
    for step, *parts in zip(pointwise, *measured, strict=True):
        mean, square, gradients = (np.array(part, float).mean(axis=0) for part in zip(*parts, strict=True))
        covariance = square - np.outer(mean, mean)
        kernel = step.weights[0][0, 0]
        ridge = np.diag(1e-3 * np.diag(covariance) + 1e-6 * np.diag(covariance).mean())
        readers.append(Reader(step, mean, covariance + ridge, kernel @ gradients @ kernel.T))
    return readers, {name: list(tensor.shape[1:]) for name, tensor in tensors.items()}


def _bundles(steps: list[Step], readers: list[Reader]) -> list[Bundle]:
    """Return the bundles that 1 x 1 convolutions read, and that can therefore be narrowed."""
    bundle_of = {"face": Bundle()}
    for step in steps:
        joined = [] if step.op == "Conv" else [bundle_of[name] for name in step.inputs]
        bundle = Bundle([member for part in joined for member in part.members] + [step])
        bundle_of |= {member.name: bundle for member in bundle.members}
    for reader in readers:
        bundle_of[reader.step.inputs[0]].readers.append(reader)
    return [bundle for bundle in dict.fromkeys(bundle_of.values()) if bundle.readers]


def _rank_channels(reader: Reader) -> list[int]:
    """Return the channels, best first, by optimal brain surgeon: drop the one that is missed least, and repeat."""
    inverse = np.linalg.inv(reader.covariance)
    harm = reader.harm.copy()
    left = list(range(len(harm)))
    dropped = []
    while left:
        channel = left.pop(int(np.argmin(np.diag(harm)[left] / np.diag(inverse)[left])))
        dropped.append(channel)
        shares = inverse[channel] / inverse[channel, channel]
        harm -= np.outer(shares, harm[channel])
        harm -= np.outer(harm[:, channel], shares)
        inverse -= np.outer(shares, inverse[channel])
    return dropped[::-1]


def _widths(
    steps: list[Step], shapes: dict[str, list[int]], bundles: list[Bundle], bases: list[Floats], share: float
) -> list[int]:
    """Return each bundle's new width. Keep making the cut that does the least harm for the time it saves."""

    def cost(widths: list[int]) -> float:
        width = {name: shape[-1] for name, shape in shapes.items()}
        width |= {step.name: count for bundle, count in zip(bundles, widths, strict=True) for step in bundle.members}
        total = 0.0
        for step in steps:
            outputs = np.prod(shapes[step.name][:-1]) * width[step.name]
            if step.op == "Conv":
                total += outputs * (step.weights[0].shape[0] ** 2 * max(width[step.inputs[0]], 8) + OUTPUT_COST)
            elif step.op == "Depthwise":
                total += outputs * DEPTHWISE_COST
        return total

    losses = [
        {width: sum(r.loss(basis[:, :width]) for r in bundle.readers) for width in range(len(basis), 0, -GRAIN)}
        for bundle, basis in zip(bundles, bases, strict=True)
    ]
    widths = [len(basis) for basis in bases]
    budget = share * cost(widths)
    while (now := cost(widths)) > budget:
        cuts = []
        for place, (width, loss) in enumerate(zip(widths, losses, strict=True)):
            if width - GRAIN in loss:
                narrower = [*widths[:place], width - GRAIN, *widths[place + 1 :]]
                cuts.append(((loss[width - GRAIN] - loss[width]) / (now - cost(narrower)), narrower))
        if not cuts:
            break
        widths = min(cuts)[1]
    return widths
