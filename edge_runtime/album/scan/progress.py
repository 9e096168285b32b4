"""Allow one scan of a library at a time, and tell how far it has come."""

from pathlib import Path
from typing import TYPE_CHECKING

from edge_runtime.album.records import Progress
from edge_runtime.album.store import folders
from edge_runtime.album.store.database import Database

if TYPE_CHECKING:
    from filelock import BaseFileLock


def scan_lock(library: Path) -> "BaseFileLock":
    """Return the lock that a scan holds. A second scan waits for it, and the system frees it if a scan is killed."""
    from filelock import FileLock  # It is slow to import.

    return FileLock(f"{library.resolve()}-lock", mode=0o600)


def scan_progress(database: Database) -> Progress | None:
    """Return the progress of the scan that is running in any process, or None if there is none."""
    try:
        with scan_lock(database.path).acquire(blocking=False):
            return None
    except TimeoutError:
        return folders.last_progress(database)
