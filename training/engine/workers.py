"""The machines that train together, as `TF_CONFIG` lists them. Each holds a whole copy of the network."""

import json
import os
from functools import cache

import tensorflow as tf


class Workers:
    """The team, as one of its workers sees it. Without `TF_CONFIG` it is a team of one."""

    def __init__(self) -> None:
        config = json.loads(os.environ.get("TF_CONFIG", "{}"))
        self.count = len(config.get("cluster", {}).get("worker", [None]))
        self.rank = config.get("task", {}).get("index", 0)  # The chief has rank 0.
        self._strategy = tf.distribute.MultiWorkerMirroredStrategy() if self.count > 1 else tf.distribute.get_strategy()

    def mean(self, tensors: list[tf.Tensor]) -> list[tf.Tensor]:
        """Return each tensor averaged over all the workers."""

        def reduce(values: list[tf.Tensor]) -> list[tf.Tensor]:
            placed = [tf.identity(value) for value in values]  # The reduction needs to know their device.
            return list(tf.distribute.get_replica_context().all_reduce("MEAN", placed))

        return list(self._strategy.experimental_local_results(self._strategy.run(reduce, (tensors,)))[0])

    def copy_from_chief(self, variables: list[tf.Variable]) -> None:
        """Give every worker the chief's values, which rounding or a checkpoint may have set apart."""
        if self.count > 1:
            share = self.count * (self.rank == 0)
            values = self.mean([tf.cast(variable, tf.float64) * share for variable in variables])
            for variable, value in zip(variables, values, strict=True):
                variable.assign(tf.cast(value, variable.dtype))


@cache
def workers() -> Workers:
    """Return the team. The first call must come before TensorFlow runs anything."""
    return Workers()


def has_gpu() -> bool:
    """Tell whether TensorFlow sees a GPU."""
    return bool(tf.config.list_physical_devices("GPU"))
