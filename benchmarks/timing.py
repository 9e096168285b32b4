"""Fair timing on a machine whose speed wanders."""

import time
from collections.abc import Callable, Mapping

import numpy as np


def interleaved(jobs: Mapping[str, Callable[[], object]], rounds: int) -> dict[str, float]:
    """Median milliseconds. The jobs take turns, after one round to warm up."""
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(rounds + 1):
        for name, job in jobs.items():
            start = time.perf_counter()
            job()
            times[name].append(time.perf_counter() - start)
    return {name: float(np.median(each[1:])) * 1000 for name, each in times.items()}
