"""SOAP (Vyas and others, 2024): Adam in the eigenbasis of each kernel's gradients.

Our networks have no batch normalisation to condition them, so the optimiser does it. Each channel moves in
proportion to the size of its own weights.
"""

import numpy as np
import tensorflow as tf

MOMENTUM = 0.9  # This is Adam's first beta, for the mean of the gradients.
MEMORY = 0.99  # This is its second, for their squares and covariances.
MAX_BASIS = 512  # A kernel with a longer side gets plain Adam, because its eigenvectors would take too long.
MAX_TAPS = 100  # A depthwise kernel with fewer taps gets a basis for them.
MIN_SCALE = 0.1  # A channel whose weights are nearly zero still moves at this share of the others' pace.

# The covariances change fast at first, so the bases are renewed often then.
FIRST_REFRESHES = (1, 5, 20)
EARLY_STEPS = 500
EARLY_INTERVAL = 50
LATE_INTERVAL = 250


class Soap:
    """The optimiser. `state` is all that a checkpoint needs besides the variables."""

    def __init__(self, variables: list[tf.Variable], paces: list[float]) -> None:
        """Each variable moves at its own share of the rate, given in `paces`. A bias must follow its kernel."""
        self.variables = variables
        self.steps = tf.Variable(0.0)
        self._states = []
        kernel_norms = tf.ones([1])
        for variable, pace in zip(variables, paces, strict=True):
            if variable.shape.rank > 1:
                kernel = _as_matrix(variable)
                channel_sizes = tf.sqrt(tf.reduce_mean(kernel**2, axis=0))
                scale = tf.maximum(channel_sizes, MIN_SCALE * tf.reduce_mean(channel_sizes))
                kernel_norms = scale * len(kernel) ** 0.5
            else:  # A bias moves as far as its kernel's output does.
                scale = kernel_norms if kernel_norms.shape == variable.shape else tf.ones(variable.shape)
            self._states.append(_State(variable, scale * pace))

    @property
    def state(self) -> list[tf.Variable]:
        """The optimiser's own variables."""
        return [self.steps, *(variable for state in self._states for variable in state.variables)]

    def apply(self, gradients: list[tf.Tensor], rate: tf.Tensor) -> None:
        """Take one step, given a gradient for each variable."""
        steps = self.steps.assign_add(1)
        unbiased_rate = rate * tf.sqrt(1 - MEMORY**steps) / (1 - MOMENTUM**steps)
        for variable, state, gradient in zip(self.variables, self._states, gradients, strict=True):
            direction = state.direction(_as_matrix(gradient))
            variable.assign_sub(tf.reshape(direction, variable.shape) * unbiased_rate)

    def refresh(self) -> bool:
        """Renew the bases if that is due, and return whether it was. Call it after each step, outside the graph."""
        steps = int(self.steps)
        interval = EARLY_INTERVAL if steps < EARLY_STEPS else LATE_INTERVAL
        is_due = steps in FIRST_REFRESHES or steps % interval == 0
        if is_due:
            for state in self._states:
                state.refresh()
        return is_due


class _State:
    """Adam's two moments for one variable, kept in the eigenbasis of its inputs (axis 0) and its outputs (axis 1)."""

    def __init__(self, variable: tf.Variable, scale: tf.Tensor) -> None:
        shape = _as_matrix(variable).shape
        is_dense = variable.shape.rank > 1 and variable.shape[-1] > 1
        if is_dense and max(shape) <= MAX_BASIS:
            axes = [0, 1]
        elif 1 < shape[0] < MAX_TAPS:
            axes = [0]
        else:
            axes = []
        self.scale = tf.Variable(scale)
        self.mean = tf.Variable(tf.zeros(shape))
        self.square = tf.Variable(tf.zeros(shape))
        self.bases = {axis: tf.Variable(tf.eye(shape[axis])) for axis in axes}
        self.covariances = {axis: tf.Variable(tf.zeros([shape[axis], shape[axis]])) for axis in axes}
        self.variables = [self.scale, self.mean, self.square, *self.bases.values(), *self.covariances.values()]

    def direction(self, gradient: tf.Tensor) -> tf.Tensor:
        """Take in one gradient, and return the step for a rate of one."""
        gradient = gradient * self.scale
        rotated = gradient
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
        """Take the covariances' eigenvectors as the new bases, and carry the moments over to them."""
        for axis, basis in self.bases.items():
            fresh = np.linalg.eigh(self.covariances[axis].numpy()).eigenvectors
            change = tf.matmul(basis, fresh, transpose_a=True)
            self.mean.assign(_rotate(self.mean, change, axis))
            self.square.assign(_rotate(self.square, change**2, axis))
            basis.assign(fresh)


def _rotate(matrix: tf.Tensor, basis: tf.Tensor, axis: int, back: bool = False) -> tf.Tensor:
    return tf.matmul(matrix, basis, transpose_b=back) if axis else tf.matmul(basis, matrix, transpose_a=not back)


def _as_matrix(weights: tf.Tensor) -> tf.Tensor:
    """Return the weights with one column for each output channel."""
    is_depthwise = weights.shape.rank == 4 and weights.shape[-1] == 1
    return tf.reshape(weights, [-1, weights.shape[-2 if is_depthwise else -1]])
