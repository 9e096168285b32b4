"""The one training loop: seeded, resumable, with progress."""

import math
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray
from tqdm import tqdm

from training.engine.optimizer import Soap
from training.engine.workers import has_gpu, workers
from training.recipe import Run

Batch = NDArray[Any] | tuple[NDArray[Any], ...]
Draw = Callable[[np.random.Generator, int], Batch]
Losses = dict[str, tf.Tensor]  # their sum, weighted as the recipe says, is minimised

WARM_UP = 0.02  # of the steps
CHECKPOINT_SECONDS = 60


class Loop:
    """A batch depends on the seed and the step alone, so a resumed run equals an unbroken one."""

    def __init__(self, run: Run, stage: str, trained: list[tf.Variable], trunk: Sequence[tf.Variable] = ()) -> None:
        """The `trunk` is already trained, and moves at the share of the rate that the schedule gives it."""
        self._checkpoint, self._schedule, self._seed = run.checkpoint(stage), run.recipe.stage(stage), run.recipe.seed
        trunk = trunk if self._schedule.trunk else ()
        self._optimizer = Soap([*trained, *trunk], [1] * len(trained) + [self._schedule.trunk] * len(trunk))
        # As variables, they leave one compiled step good for any schedule.
        self._steps, self._rate = tf.Variable(float(self._schedule.steps)), tf.Variable(self._schedule.rate)
        self._weights = {part: tf.Variable(float(weight)) for part, weight in self._schedule.weights.items()}

    def run(self, draw: Draw, losses: Callable[..., Losses]) -> None:
        """`losses` takes the progress (0 to 1), then the batch."""
        optimizer, team, name = self._optimizer, workers(), self._checkpoint.stem
        state = [*optimizer.variables, *optimizer.state]
        if self._checkpoint.exists():
            with np.load(self._checkpoint) as saved:
                for variable, value in zip(state, saved.values(), strict=True):
                    variable.assign(value)
        team.follow_the_first(state)
        step, steps = self._compile(losses), range(int(optimizer.steps), self._schedule.steps)
        recent: dict[str, float] = {}
        saved_at = time.monotonic()
        with tqdm(desc=name, initial=steps.start, total=steps.stop, disable=None) as bar:
            for number, batch in zip(steps, self._batches(draw, steps), strict=True):
                for part, loss in step(*tf.nest.flatten(batch)).items():
                    recent[part] = 0.98 * recent.get(part, float(loss)) + 0.02 * float(loss)
                if optimizer.refresh():
                    team.follow_the_first(state)
                summary = "  ".join(f"{part} {loss:.4f}" for part, loss in recent.items())
                bar.set_postfix_str(summary, refresh=False)
                bar.update()
                if team.place == 0 and (time.monotonic() - saved_at > CHECKPOINT_SECONDS or number == steps[-1]):
                    self._save(state)
                    saved_at = time.monotonic()
                    bar.write(f"{name} {number + 1}/{steps.stop}  {summary}", file=sys.stderr)

    def _compile(self, losses: Callable[..., Losses]) -> Callable[..., Losses]:
        """XLA makes a GPU much faster, and a CPU slower."""
        optimizer, compiled = self._optimizer, tf.function(jit_compile=has_gpu(), autograph=False)

        def differentiate(progress: tf.Tensor, *batch: tf.Tensor) -> tuple[list[tf.Tensor], Losses]:
            with tf.GradientTape() as tape:
                every = losses(progress, *batch)
                parts = {part: loss for part, loss in every.items() if self._schedule.weights.get(part) != 0}
                total = tf.add_n([loss * self._weights.get(part, 1.0) for part, loss in parts.items()])
            return tape.gradient(total, optimizer.variables), parts

        def step(*batch: tf.Tensor) -> Losses:
            progress = (optimizer.steps + 1) / self._steps
            gradients, parts = compiled(differentiate)(progress, *batch)
            rate = self._rate * tf.minimum(progress / WARM_UP, 1) * (1 + tf.cos(math.pi * progress)) / 2
            compiled(optimizer.apply)(workers().mean(gradients), rate)
            return dict(parts)

        graph: Callable[..., Losses] = tf.function(step, autograph=False)
        return graph

    def _batches(self, draw: Draw, steps: range) -> Iterator[Batch]:
        """This worker's part of each batch, drawn while the one before it trains."""
        team = workers()
        size = math.ceil(self._schedule.batch / team.count)
        with ThreadPoolExecutor(1) as pool:
            jobs = (pool.submit(draw, np.random.default_rng([self._seed, step, team.place]), size) for step in steps)
            ahead = next(jobs, None)
            while ahead:
                ready, ahead = ahead, next(jobs, None)
                yield ready.result()

    def _save(self, state: list[tf.Variable]) -> None:
        self._checkpoint.parent.mkdir(parents=True, exist_ok=True)
        partial = self._checkpoint.with_suffix(".partial.npz")
        np.savez(partial, *(variable.numpy() for variable in state))
        partial.replace(self._checkpoint)
