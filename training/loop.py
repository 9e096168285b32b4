"""The one training loop: seeded, resumable, with progress."""

import math
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray
from tqdm import tqdm

from edge_runtime.errors import KinlensError
from training.optimizer import Soap
from training.recipe import Run

Batch = tuple[NDArray[Any], ...]
Losses = dict[str, tf.Tensor]  # their sum is minimised

WARM_UP = 0.02  # of the steps
CHECKPOINT_SECONDS = 60


class Loop:
    """A batch depends on the seed and the step alone, so a resumed run equals an unbroken one."""

    def __init__(self, run: Run, stage: str, trained: list[tf.Variable]) -> None:
        if stage not in run.recipe.schedules:
            raise KinlensError(f"the recipe {run.recipe.name} has no schedule for the stage {stage}")
        self._checkpoint, self._schedule, self._seed = (
            run.checkpoint(stage),
            run.recipe.schedules[stage],
            run.recipe.seed,
        )
        self._optimizer = Soap(trained)

    def run(
        self,
        draw: Callable[[np.random.Generator, int], Batch],
        losses: Callable[..., Losses],
        until: float = 1,
    ) -> None:
        """Train to the share `until` of the schedule. `losses` takes the progress (0 to 1), then the batch."""
        optimizer, schedule = self._optimizer, self._schedule
        state = [*optimizer.variables, *optimizer.state]
        if self._checkpoint.exists():
            with np.load(self._checkpoint) as saved:
                for variable, value in zip(state, saved.values(), strict=True):
                    variable.assign(value)

        def train_on(batch: Batch) -> Losses:
            progress = (optimizer.steps + 1) / schedule.steps
            with tf.GradientTape() as tape:
                parts = losses(progress, *batch)
                total = tf.add_n(list(parts.values()))
            rate = schedule.rate * tf.minimum(progress / WARM_UP, 1) * (1 + tf.cos(math.pi * progress)) / 2
            optimizer.apply(tape.gradient(total, optimizer.variables), rate)
            return parts

        step = tf.function(train_on, autograph=False)
        steps = range(int(optimizer.steps), round(schedule.steps * until))
        recent: dict[str, float] = {}
        saved_at = time.monotonic()
        name = self._checkpoint.stem
        with tqdm(desc=name, initial=steps.start, total=schedule.steps, disable=None) as bar:
            for number, batch in zip(steps, self._batches(draw, steps), strict=True):
                for part, loss in step(batch).items():
                    recent[part] = 0.98 * recent.get(part, float(loss)) + 0.02 * float(loss)
                optimizer.refresh()
                summary = "  ".join(f"{part} {loss:.4f}" for part, loss in recent.items())
                bar.set_postfix_str(summary, refresh=False)
                bar.update()
                if time.monotonic() - saved_at > CHECKPOINT_SECONDS or number == steps[-1]:
                    self._save(state)
                    saved_at = time.monotonic()
                    bar.write(f"{name} {number + 1}/{schedule.steps}  {summary}", file=sys.stderr)

    def _batches(self, draw: Callable[[np.random.Generator, int], Batch], steps: range) -> Iterator[Batch]:
        """Each batch is drawn while the one before it trains."""
        with ThreadPoolExecutor(1) as pool:
            jobs = (
                pool.submit(draw, np.random.default_rng([self._seed, step]), self._schedule.batch) for step in steps
            )
            ahead = next(jobs, None)
            while ahead:
                ready, ahead = ahead, next(jobs, None)
                yield ready.result()

    def _save(self, state: list[tf.Variable]) -> None:
        self._checkpoint.parent.mkdir(parents=True, exist_ok=True)
        partial = self._checkpoint.with_suffix(".partial.npz")
        np.savez(partial, *(variable.numpy() for variable in state))
        partial.replace(self._checkpoint)
