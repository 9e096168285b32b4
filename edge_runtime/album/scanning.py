"""Bring a library up to date with a folder."""

import hashlib
import os
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from tqdm import tqdm

from edge_runtime.album.grouping import group_faces
from edge_runtime.album.library import Library
from edge_runtime.album.storing import Reading, retire, store, tidy
from edge_runtime.errors import PhotoError
from edge_runtime.faces.analyzer import FaceAnalyzer, open_media
from edge_runtime.parallel import map_on_threads
from edge_runtime.photo.files import MediaFile, walk


@dataclass
class Report:
    """Counts of files."""

    analyzed: int = 0
    unchanged: int = 0  # moved and copied ones too
    removed: int = 0
    problems: list[str] = field(default_factory=list)


def organize(
    folder: str | PathLike[str],
    library: Library,
    model: str | PathLike[str] = "default",
    detector: str = "group",
    workers: int | None = None,
    progress: bool = False,
) -> Report:
    """Analyse what is new or changed under `folder`, and group the faces into people. Safe to interrupt."""
    root = Path(folder).expanduser().resolve()
    if not root.is_dir():
        raise PhotoError(f"{folder}: no such folder")
    database, report, first = library.database, Report(), FaceAnalyzer(1, model, detector)
    rows = database.run("SELECT path, stamp, sidecars, method, digest FROM photos")
    known = {os.fsdecode(row["path"]): row for row in rows if row["path"]}
    analysed = {row["digest"] for row in rows if row["method"] == first.method}
    unreadable: list[str] = []

    def pass_over(path: str, error: OSError) -> None:
        unreadable.append(os.path.join(path, ""))
        report.problems.append(str(error) if isinstance(error, PhotoError) else f"{path}: {error.strerror}")

    def is_current(file: MediaFile) -> bool:
        return file.path in known and known[file.path][1:4] == (file.stamp, file.sidecars, first.method)

    def read(analyzer: FaceAnalyzer, file: MediaFile) -> Reading | OSError:
        try:
            media, before = open_media(file.path), known.get(file.path)
            digest = before["digest"] if before and before["stamp"] == file.stamp else _digest(file.path)
            return Reading(file, digest, media.taken, None if digest in analysed else analyzer.analyze(media))
        except OSError as error:
            return error

    files = list(walk(root, pass_over))
    changed = [file for file in files if not is_current(file)]
    report.unchanged = len(files) - len(changed)
    inside, hidden = os.path.join(root, ""), tuple(unreadable)
    gone = [
        p
        for p in known.keys() - {f.path for f in files}
        if p.startswith(inside) and not (p + os.sep).startswith(hidden)
    ]
    with database.transaction():
        for path in gone:
            retire(database, path)
    spare = [first]
    readings = map_on_threads(
        read, changed, lambda: spare.pop() if spare else FaceAnalyzer(1, model, detector), workers
    )
    bar = tqdm(readings, total=len(changed), unit="photo", leave=False, disable=None if progress else True)
    found = set()
    for file, reading in zip(changed, bar, strict=True):
        if isinstance(reading, OSError):
            pass_over(file.path, reading)
            continue
        store(database, reading, first.method, first.spec.id)
        found.add(reading.digest)
        report.analyzed += reading.faces is not None
        report.unchanged += reading.faces is None
    report.removed = sum(known[path]["digest"] not in found for path in gone)
    group_faces(database, first.spec)
    tidy(database)
    return report


def _digest(path: str) -> bytes:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
