"""Fair timing on a machine whose speed wanders."""

import time
from collections.abc import Callable, Mapping

import numpy as np

from edge_runtime.arrays import Floats

Jobs = Mapping[str, Callable[[], object]]


def seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def timings(jobs: Jobs, rounds: int) -> dict[str, Floats]:
    """Milliseconds for each round. The jobs take turns."""
    times: dict[str, Floats] = {name: np.zeros(rounds) for name in jobs}
    for turn in range(rounds):
        for name, job in jobs.items():
            times[name][turn] = 1000 * seconds(job)
    return times


def interleaved(jobs: Jobs, rounds: int) -> dict[str, float]:
    """Median milliseconds, after one round to warm up."""
    return {name: float(np.median(each[1:])) for name, each in timings(jobs, rounds + 1).items()}
