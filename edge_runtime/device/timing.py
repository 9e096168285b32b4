"""Time jobs fairly on a machine whose speed wanders."""

import time
from collections.abc import Callable, Mapping

import numpy as np

from edge_runtime.arrays import Floats

Jobs = Mapping[str, Callable[[], object]]


def seconds(job: Callable[[], object]) -> float:
    """Run a job once, and return how long it took."""
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def timings(jobs: Jobs, rounds: int) -> dict[str, Floats]:
    """Return each job's milliseconds in each round. The jobs take turns, so that a slow spell hits them all alike."""
    times: dict[str, Floats] = {name: np.zeros(rounds) for name in jobs}
    for turn in range(rounds):
        for name, job in jobs.items():
            times[name][turn] = 1000 * seconds(job)
    return times


def interleaved(jobs: Jobs, rounds: int) -> dict[str, float]:
    """Return each job's median milliseconds over `rounds`, after one more round to warm up."""
    return {name: float(np.median(each[1:])) for name, each in timings(jobs, rounds + 1).items()}
