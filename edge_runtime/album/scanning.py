"""Bring a library up to date with a folder."""

import hashlib
import os
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from os import PathLike
from pathlib import Path

from tqdm import tqdm

from edge_runtime.album.catalogue import Catalogue
from edge_runtime.album.database import Database
from edge_runtime.album.grouping import group_faces
from edge_runtime.album.progress import scan_lock
from edge_runtime.album.regions import NamedBoxes, read_names
from edge_runtime.album.renewing import renew_faces
from edge_runtime.album.storing import Reading, retire, store, tidy
from edge_runtime.errors import PhotoError
from edge_runtime.faces.analyzer import FaceAnalyzer
from edge_runtime.parallel import map_on_threads
from edge_runtime.photo.files import MediaFile, check_file, walk
from edge_runtime.photo.photo import Photo
from edge_runtime.photo.synthetic import is_synthetic
from edge_runtime.photo.video import open_media

PROGRESS_SECONDS = 0.5


@dataclass
class Report:
    """Counts of files."""

    analyzed: int = 0
    unchanged: int = 0  # moved and copied ones too
    removed: int = 0
    problems: list[str] = field(default_factory=list)


def organize(
    folder: str | PathLike[str],
    library: Catalogue,
    model: str | PathLike[str] = "default",
    detector: str = "group",
    workers: int | None = None,
    progress: bool = False,
    regroup: bool = False,
    prune: bool = False,
    delegate: str | None = None,
) -> Report:
    """Analyse what is new or changed under `folder`, and group the faces into people. Safe to interrupt."""
    root = Path(folder).expanduser().resolve()
    if not root.is_dir():
        raise PhotoError(f"{folder}: no such folder")
    database, make = library.database, partial(FaceAnalyzer, 1, model, detector, delegate)
    first = make()
    with scan_lock(library.path):
        settings = (
            str(each) if Path(each).suffix != ".tflite" else os.path.abspath(each) for each in (model, detector)
        )
        database.run("REPLACE INTO folders VALUES (?, ?, ?, 0, 0, ?)", os.fsencode(root), *settings, time.time())
        renew_faces(database, first.spec.id, make, workers, progress)
        scan = Scan(root, database, first)
        scan.run(make, workers, progress, prune)
        tidy(database, prune)
        group_faces(database, first.spec, regroup)
    return scan.report


class Scan:
    def __init__(self, root: Path, database: Database, analyzer: FaceAnalyzer) -> None:
        self.report, self._root, self._database, self._first = Report(), root, database, analyzer
        rows = database.run("SELECT path, stamp, sidecars, finder, digest FROM photos")
        self._known = {os.fsdecode(row["path"]): row for row in rows if row["path"]}
        self._analysed = {row["digest"] for row in rows if row["finder"] == analyzer.cropper.detector.id}
        self._digests: dict[str, bytes] = {}
        self._unreadable: list[str] = []

    def run(self, make: Callable[[], FaceAnalyzer], workers: int | None, progress: bool, prune: bool) -> None:
        report, first, known = self.report, self._first, self._known
        files = list(walk(self._root, self._pass_over))
        changed = [f for f in files if f.path not in known or known[f.path][1:4] != (*f[1:], first.cropper.detector.id)]
        changed.sort(key=self._is_edited)  # last, so that what was moved away from a path has been found by then
        report.unchanged, gone = len(files) - len(changed), self._retire_gone(files, prune)
        spare, found, shown_at = [first], set(), 0.0
        readings = map_on_threads(self._read, changed, lambda: spare.pop() if spare else make(), workers)
        bar = tqdm(readings, total=len(changed), unit="photo", leave=False, disable=None if progress else True)
        for done, (file, reading) in enumerate(zip(changed, bar, strict=True), 1):
            if time.monotonic() - shown_at > PROGRESS_SECONDS or done == len(changed):
                shown_at, counts = time.monotonic(), (done, len(changed), os.fsencode(self._root))
                self._database.run("UPDATE folders SET done = ?, total = ? WHERE path = ?", *counts)
            if isinstance(reading, OSError):
                self._pass_over(file.path, reading)
                continue
            store(self._database, reading, first.cropper.detector.id, first.spec.id)
            found.add(reading.digest)
            report.analyzed += reading.faces is not None
            report.unchanged += reading.faces is None
        report.removed = sum(known[path]["digest"] not in found for path in gone)

    def _retire_gone(self, files: list[MediaFile], prune: bool) -> list[str]:
        """A folder with no photo left in it, or a link that leads nowhere, is taken for a drive that is unplugged."""
        inside, unreadable = os.path.join(self._root, ""), tuple(self._unreadable)
        gone = [path for path in self._known.keys() - {file.path for file in files} if path.startswith(inside)]
        if gone and not files and not prune:
            self.report.problems.append(f"{self._root}: empty, as if unplugged; --prune forgets its {len(gone)} photos")
            return []
        unplugged = {
            folder for folder in {os.path.dirname(path) for path in gone} if _is_unplugged(folder) and not prune
        }
        gone = [p for p in gone if not (p + os.sep).startswith(unreadable) and os.path.dirname(p) not in unplugged]
        lived_in = {os.path.dirname(file.path) for file in files}
        with self._database.transaction():
            for path in gone:
                retire(self._database, path, away=os.path.dirname(path) not in lived_in)
        return gone

    def _pass_over(self, path: str, error: OSError) -> None:
        self._unreadable.append(os.path.join(path, ""))
        self.report.problems.append(str(error) if isinstance(error, PhotoError) else f"{path}: {error.strerror}")

    def _is_edited(self, file: MediaFile) -> bool:
        try:
            return file.path in self._known and self._digest(file) not in self._analysed
        except OSError:
            return False

    def _digest(self, file: MediaFile) -> bytes:
        if (before := self._known.get(file.path)) and before["stamp"] == file.stamp:
            return bytes(before["digest"])
        if file.path not in self._digests:
            check_file(Path(file.path))
            with open(file.path, "rb") as opened:
                self._digests[file.path] = hashlib.file_digest(opened, "sha256").digest()
        return self._digests[file.path]

    def _read(self, analyzer: FaceAnalyzer, file: MediaFile) -> Reading | OSError:
        try:
            media, digest = open_media(file.path), self._digest(file)
            size, names = (media.size, read_names(media)) if isinstance(media, Photo) else (None, NamedBoxes())
            made_up = isinstance(media, Photo) and is_synthetic(media)
            faces = None if digest in self._analysed else [] if made_up else analyzer.analyze(media)
        except OSError as error:
            return error
        return Reading(file, digest, media.taken, size, names, faces)


def _is_unplugged(folder: str) -> bool:
    return any(each.is_symlink() and not each.exists() for each in (Path(folder), *Path(folder).parents))
