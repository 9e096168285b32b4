"""One scan at a time, and how far it has come."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from edge_runtime.album.database import Database

if TYPE_CHECKING:
    from filelock import BaseFileLock


@dataclass(frozen=True)
class Progress:
    folder: str
    done: int
    total: int  # of the photos that are new or changed


def scan_lock(library: Path) -> "BaseFileLock":
    """A second scan waits for the first. The system frees the lock of one that is killed."""
    from filelock import FileLock  # slow to load

    return FileLock(f"{library.resolve()}-lock", mode=0o600)


def scan_progress(database: Database) -> Progress | None:
    """None when no scan is running."""
    try:
        with scan_lock(database.path).acquire(blocking=False):
            return None
    except TimeoutError:
        rows = database.run("SELECT path, done, total FROM folders ORDER BY time DESC LIMIT 1")
        return next((Progress(os.fsdecode(path), done, total) for path, done, total in rows), Progress("", 0, 0))
