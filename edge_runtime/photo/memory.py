"""Keep decoding within the memory that the machine has."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from edge_runtime.parallel import WORKER_BYTES

MAX_HELD_PIXELS = 52_000_000  # A search holds no more of a photo: 156 MB, and all of a phone's 50 megapixels.
MAX_UNCHECKED_BYTES = 0.8 * WORKER_BYTES  # A worker's models take the rest.
MAX_SHARE_OF_FREE = 0.7  # The rest is for the other workers, which go on meanwhile.

_large_decode = threading.Lock()


@contextmanager
def memory_for(needed_bytes: float) -> Iterator[None]:
    """Make room for a decode. Those that need more than a worker's share take turns.

    Raise `MemoryError` if there is too little, since the system would sooner kill the process than refuse it.
    """
    if needed_bytes <= MAX_UNCHECKED_BYTES:
        yield
        return
    import psutil

    with _large_decode:
        if needed_bytes > MAX_SHARE_OF_FREE * psutil.virtual_memory().available:
            raise MemoryError
        yield
