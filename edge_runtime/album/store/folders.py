"""Read and write the table `folders`, which has the settings and the progress of each folder's last scan."""

import os
import time
from pathlib import Path

from edge_runtime.album.records import Progress, ScanSettings
from edge_runtime.album.store.database import Database
from edge_runtime.inference.tiers import DEFAULT_TIER

DEFAULT_SETTINGS = ScanSettings(DEFAULT_TIER, "group")


def start_scan(database: Database, folder: Path, settings: ScanSettings) -> None:
    """Note that a scan of this folder begins now."""
    database.run(
        "REPLACE INTO folders (path, model, detector, done, total, time) VALUES (?, ?, ?, 0, 0, ?)",
        os.fsencode(folder),
        settings.model,
        settings.detector,
        time.time(),
    )


def set_progress(database: Database, folder: Path, done: int, total: int) -> None:
    """Note how many files a scan has read, for other processes to show."""
    database.run("UPDATE folders SET done = ?, total = ? WHERE path = ?", done, total, os.fsencode(folder))


def last_progress(database: Database) -> Progress:
    """Return how far the latest scan has come."""
    for row in database.run("SELECT path, done, total FROM folders ORDER BY time DESC LIMIT 1"):
        return Progress(os.fsdecode(row["path"]), row["done"], row["total"])
    return Progress("", 0, 0)


def settings_by_folder(database: Database) -> dict[str, ScanSettings]:
    """Return the settings of each folder's last scan, with the latest scan last."""
    rows = database.run("SELECT path, model, detector FROM folders ORDER BY time")
    return {os.fsdecode(row["path"]): ScanSettings(row["model"], row["detector"]) for row in rows}


def last_settings(database: Database) -> ScanSettings:
    """Return the settings of the latest scan, or the defaults if there has been none."""
    return next(reversed(settings_by_folder(database).values()), DEFAULT_SETTINGS)
