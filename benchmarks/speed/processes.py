"""Run a measurement in a new process, whose memory is its own."""

from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context


def in_new_process[Result](function: Callable[[], Result]) -> Result:
    """Return what a picklable function returns there. In this process, growth could hide in memory freed before."""
    with ProcessPoolExecutor(max_workers=1, mp_context=get_context("spawn")) as pool:
        return pool.submit(function).result()
