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
from training.engine.storage import load_arrays, save_arrays
from training.engine.workers import has_gpu, workers
from training.recipe import Run

Batch = NDArray[Any] | tuple[NDArray[Any], ...]
Draw = Callable[[np.random.Generator, int], Batch]  # It takes the size of the batch.
Losses = dict[str, tf.Tensor]  # Their sum, weighted as the recipe says, is minimised.

WARM_UP = 0.02  # The rate rises from zero over this share of the steps. Then it falls along a cosine.
CHECKPOINT_SECONDS = 60
SMOOTHING = 0.98  # The losses that are shown are moving averages with this decay.


class Loop:
    """Trains some variables by one stage's schedule.

    A batch depends on the seed and the step alone, so a resumed run equals an unbroken one.
    """

    def __init__(self, run: Run, stage: str, trained: list[tf.Variable], trunk: Sequence[tf.Variable] = ()) -> None:
        """Prepare the stage. The `trunk` is already trained, so it moves at the schedule's share of the rate."""
        self._checkpoint = run.checkpoint(stage)
        self._schedule = run.recipe.stage(stage)
        self._seed = run.recipe.seed
        trunk = trunk if self._schedule.trunk else ()
        paces = [1] * len(trained) + [self._schedule.trunk] * len(trunk)
        self._optimizer = Soap([*trained, *trunk], paces)
        # As variables, they leave one compiled step good for any schedule.
        self._steps = tf.Variable(float(self._schedule.steps))
        self._rate = tf.Variable(self._schedule.rate)
        self._weights = {part: tf.Variable(float(weight)) for part, weight in self._schedule.weights.items()}

    def run(self, draw: Draw, losses: Callable[..., Losses]) -> None:
        """Train to the end of the schedule, from the checkpoint if there is one.

        `losses` takes the progress, from 0 to 1, and then each array of a batch from `draw`.
        """
        team = workers()
        state = [*self._optimizer.variables, *self._optimizer.state]
        if self._checkpoint.exists():
            for variable, value in zip(state, load_arrays(self._checkpoint), strict=True):
                variable.assign(value)
        team.copy_from_chief(state)

        step = self._compile(losses)
        numbers = range(int(self._optimizer.steps), self._schedule.steps)
        stage = self._checkpoint.stem
        smoothed: dict[str, float] = {}
        saved_at = time.monotonic()
        with tqdm(desc=stage, initial=numbers.start, total=numbers.stop, disable=None) as bar:
            for number, batch in zip(numbers, self._batches(draw, numbers), strict=True):
                for part, loss in step(*tf.nest.flatten(batch)).items():
                    smoothed[part] = SMOOTHING * smoothed.get(part, float(loss)) + (1 - SMOOTHING) * float(loss)
                if self._optimizer.refresh():
                    team.copy_from_chief(state)
                summary = "  ".join(f"{part} {loss:.4f}" for part, loss in smoothed.items())
                bar.set_postfix_str(summary, refresh=False)
                bar.update()
                if team.rank == 0 and (time.monotonic() - saved_at > CHECKPOINT_SECONDS or number == numbers[-1]):
                    save_arrays(self._checkpoint, (variable.numpy() for variable in state))
                    saved_at = time.monotonic()
                    bar.write(f"{stage} {number + 1}/{numbers.stop}  {summary}", file=sys.stderr)

    def _compile(self, losses: Callable[..., Losses]) -> Callable[..., Losses]:
        """Return one training step as a graph. XLA makes a GPU much faster, and a CPU slower."""
        optimizer = self._optimizer
        compiled = tf.function(jit_compile=has_gpu(), autograph=False)

        def differentiate(progress: tf.Tensor, *batch: tf.Tensor) -> tuple[list[tf.Tensor], Losses]:
            with tf.GradientTape() as tape:
                every = losses(progress, *batch)
                parts = {part: loss for part, loss in every.items() if self._schedule.weights.get(part) != 0}
                total = tf.add_n([loss * self._weights.get(part, 1.0) for part, loss in parts.items()])
            # The layers of an output that this stage has no loss for stay as they are.
            return tape.gradient(total, optimizer.variables, unconnected_gradients="zero"), parts

        def step(*batch: tf.Tensor) -> Losses:
            progress = (optimizer.steps + 1) / self._steps
            gradients, parts = compiled(differentiate)(progress, *batch)
            rate = self._rate * tf.minimum(progress / WARM_UP, 1) * (1 + tf.cos(math.pi * progress)) / 2
            compiled(optimizer.apply)(workers().mean(gradients), rate)
            return dict(parts)

        graph: Callable[..., Losses] = tf.function(step, autograph=False)
        return graph

    def _batches(self, draw: Draw, numbers: range) -> Iterator[Batch]:
        """Yield this worker's part of each step's batch, which is drawn while the one before it trains."""
        team = workers()
        size = math.ceil(self._schedule.batch / team.count)
        with ThreadPoolExecutor(1) as pool:
            generators = (np.random.default_rng([self._seed, number, team.rank]) for number in numbers)
            yield from pool.map(lambda rng: draw(rng, size), generators, buffersize=2)
