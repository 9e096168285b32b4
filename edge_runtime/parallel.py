"""Work on all cores. Threads suffice, because decoding and inference release the GIL."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue
from typing import TypeVar

Tool = TypeVar("Tool")
Job = TypeVar("Job")
Result = TypeVar("Result")

JOBS_AHEAD = 8  # Queued for each worker, so that one slow photo does not leave the others idle.
WORKER_BYTES = 250_000_000  # The memory that is allowed for one worker's models and photo.


def core_count() -> int:
    """Count the cores that this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def worker_count() -> int:
    """Choose how many threads to use: one for each core, as far as the free memory allows."""
    import psutil

    return max(min(core_count(), psutil.virtual_memory().available // WORKER_BYTES), 1)


def map_on_threads(
    work: Callable[[Tool, Job], Result], jobs: Iterable[Job], make_tool: Callable[[], Tool], workers: int | None = None
) -> Iterator[Result]:
    """Yield `work(tool, job)` for each job, in order.

    A tool is something that is not thread-safe, such as a `FaceAnalyzer`. At most one is made for each worker, and
    no two jobs use one at the same time.
    """
    workers = workers or worker_count()
    tools: SimpleQueue[Tool] = SimpleQueue()

    def run(job: Job) -> Result:
        tool = tools.get()
        try:
            return work(tool, job)
        finally:
            tools.put(tool)

    pool = ThreadPoolExecutor(workers)
    running: deque[Future[Result]] = deque()
    try:
        for count, job in enumerate(jobs):
            if count < workers:
                tools.put(make_tool())
            running.append(pool.submit(run, job))
            if len(running) > workers * JOBS_AHEAD:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
