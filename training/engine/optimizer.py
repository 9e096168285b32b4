"""SOAP (Vyas and others, 2024): Adam in the eigenbasis of each kernel's gradients.

Our networks have no batch normalisation to condition them, so the optimiser does it. Each channel moves in
proportion to the size of its own weights.
"""

import numpy as np
import tensorflow as tf

MOMENTUM, MEMORY = 0.9, 0.99
LARGEST_BASIS = 512  # kernels with a longer side get plain Adam


class Soap:
    def __init__(self, variables: list[tf.Variable], paces: list[float]) -> None:
        """Each variable moves at its own share of the rate."""
        self.variables = variables
        self.steps = tf.Variable(0.0)
        self._states = []
        kernel_norms = tf.ones([1])
        for variable, pace in zip(variables, paces, strict=True):
            if variable.shape.rank > 1:
                kernel = _as_matrix(variable)
                rms = tf.sqrt(tf.reduce_mean(kernel**2, axis=0))
                scale = tf.maximum(rms, tf.reduce_mean(rms) / 10)
                kernel_norms = scale * len(kernel) ** 0.5
            else:  # a bias follows its kernel, and moves as far as that kernel's output does
                scale = kernel_norms if kernel_norms.shape == variable.shape else tf.ones(variable.shape)
            self._states.append(_State(variable, scale * pace))

    @property
    def state(self) -> list[tf.Variable]:
        return [self.steps, *(variable for state in self._states for variable in state.variables)]

    def apply(self, gradients: list[tf.Tensor], rate: tf.Tensor) -> None:
        steps = self.steps.assign_add(1)
        unbiased_rate = rate * tf.sqrt(1 - MEMORY**steps) / (1 - MOMENTUM**steps)
        for variable, state, gradient in zip(self.variables, self._states, gradients, strict=True):
            variable.assign_sub(tf.reshape(state.direction(_as_matrix(gradient)), variable.shape) * unbiased_rate)

    def refresh(self) -> bool:
        """Call after each step, outside the graph. Return whether the bases were renewed: less often, later on."""
        steps = int(self.steps)
        if due := steps in (1, 5, 20) or steps % (50 if steps < 500 else 250) == 0:
            for state in self._states:
                state.refresh()
        return due


class _State:
    def __init__(self, variable: tf.Variable, scale: tf.Tensor) -> None:
        shape = _as_matrix(variable).shape
        dense = variable.shape.rank > 1 and variable.shape[-1] > 1
        axes = [0, 1] if dense and max(shape) <= LARGEST_BASIS else [0] if 1 < shape[0] < 100 else []
        self.scale = tf.Variable(scale)
        self.mean, self.square = tf.Variable(tf.zeros(shape)), tf.Variable(tf.zeros(shape))
        self.bases = {axis: tf.Variable(tf.eye(shape[axis])) for axis in axes}
        self.covariances = {axis: tf.Variable(tf.zeros([shape[axis]] * 2)) for axis in axes}
        self.variables = [self.scale, self.mean, self.square, *self.bases.values(), *self.covariances.values()]

    def direction(self, gradient: tf.Tensor) -> tf.Tensor:
        rotated = gradient = gradient * self.scale
        for axis, covariance in self.covariances.items():
            outer = tf.matmul(gradient, gradient, transpose_a=axis == 1, transpose_b=axis == 0)
            covariance.assign(MEMORY * covariance + outer)
            rotated = _rotate(rotated, self.bases[axis], axis)
        mean = self.mean.assign(MOMENTUM * self.mean + (1 - MOMENTUM) * rotated)
        square = self.square.assign(MEMORY * self.square + (1 - MEMORY) * rotated**2)
        direction = mean * tf.math.rsqrt(square + 1e-24)
        for axis, basis in self.bases.items():
            direction = _rotate(direction, basis, axis, back=True)
        return direction * self.scale

    def refresh(self) -> None:
        for axis, basis in self.bases.items():
            fresh = np.linalg.eigh(self.covariances[axis].numpy()).eigenvectors
            change = tf.matmul(basis, fresh, transpose_a=True)
            self.mean.assign(_rotate(self.mean, change, axis))
            self.square.assign(_rotate(self.square, change**2, axis))
            basis.assign(fresh)


def _rotate(matrix: tf.Tensor, basis: tf.Tensor, axis: int, back: bool = False) -> tf.Tensor:
    return tf.matmul(matrix, basis, transpose_b=back) if axis else tf.matmul(basis, matrix, transpose_a=not back)


def _as_matrix(weights: tf.Tensor) -> tf.Tensor:
    """One column for each output channel."""
    depthwise = weights.shape.rank == 4 and weights.shape[-1] == 1
    return tf.reshape(weights, [-1, weights.shape[-2 if depthwise else -1]])
