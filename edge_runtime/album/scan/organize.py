"""Bring a library up to date with a folder. Each step is safe to interrupt."""

import os
import time
from collections.abc import Callable
from functools import partial
from os import PathLike
from pathlib import Path

from tqdm import tqdm

from edge_runtime.album.grouping.update import group_faces
from edge_runtime.album.records import Report, ScanSettings
from edge_runtime.album.scan.progress import scan_lock
from edge_runtime.album.scan.reembedding import reembed_faces
from edge_runtime.album.scan.regions import NamedBoxes, read_names
from edge_runtime.album.scan.storing import Reading, store_reading
from edge_runtime.album.store import folders, photos
from edge_runtime.album.store.database import Database
from edge_runtime.disk import file_digest
from edge_runtime.errors import PhotoError, file_problem
from edge_runtime.faces.analyzer import FaceAnalyzer
from edge_runtime.faces.face import Face
from edge_runtime.inference.manifest import is_model_file
from edge_runtime.parallel import map_on_threads
from edge_runtime.photo.files import MediaFile, check_file, walk
from edge_runtime.photo.photo import Photo
from edge_runtime.photo.synthetic import is_synthetic
from edge_runtime.photo.video import Video, open_media

PROGRESS_SECONDS = 0.5  # How often the progress is written, for other processes to show.


def organize_folder(
    database: Database,
    folder: str | PathLike[str],
    model: str | PathLike[str],
    detector: str,
    *,
    workers: int | None,
    progress: bool,
    regroup: bool,
    prune: bool,
    delegate: str | None,
) -> Report:
    """Run the steps of a scan in order, under its lock. `library.organize` describes the arguments."""
    root = Path(folder).expanduser().resolve()
    if not root.is_dir():
        raise PhotoError(f"{folder}: no such folder")
    make_analyzer = partial(FaceAnalyzer, model=model, detector=detector, delegate=delegate)
    analyzer = make_analyzer()  # A wrong model or detector is refused before anything is written.
    with scan_lock(database.path):
        folders.start_scan(database, root, ScanSettings(_lasting_name(model), _lasting_name(detector)))
        reembed_faces(database, analyzer.spec.id, make_analyzer, workers, progress)
        report = Scan(database, root, analyzer).run(make_analyzer, workers, progress, prune)
        photos.delete_gone(database, prune)
        group_faces(database, analyzer.spec, anew=regroup)
    return report


class Scan:
    """Compares one folder with the library, and reads and stores the files that differ."""

    def __init__(self, database: Database, root: Path, analyzer: FaceAnalyzer) -> None:
        self._database = database
        self._root = root
        self._spare_analyzers = [analyzer]
        self._detector_id = analyzer.cropper.detector.id
        self._model_id = analyzer.spec.id
        self._report = Report()
        known = photos.known_files(database)
        self._known = {os.fsdecode(file.path): file for file in known if file.path}
        self._analysed = {file.digest for file in known if file.finder == self._detector_id}
        self._digests: dict[str, bytes] = {}
        self._unreadable: list[str] = []  # Each ends in a separator, to be a prefix of all that lies under it.

    def run(
        self, make_analyzer: Callable[[], FaceAnalyzer], workers: int | None, progress: bool, prune: bool
    ) -> Report:
        """Read the changed files on worker threads, and store them in order on this one."""
        files = list(walk(self._root, self._pass_over))
        changed = [file for file in files if self._has_changed(file)]
        # Edited files come last, so that whatever was moved away from their paths has been found by then.
        changed.sort(key=self._is_edited)
        report = self._report
        report.unchanged = len(files) - len(changed)
        gone = self._mark_gone(files, prune)

        def next_analyzer() -> FaceAnalyzer:
            return self._spare_analyzers.pop() if self._spare_analyzers else make_analyzer()

        readings = map_on_threads(self._read, changed, next_analyzer, workers)
        bar = tqdm(readings, total=len(changed), unit="photo", leave=False, disable=None if progress else True)
        stored_digests = set()
        progress_time = 0.0
        for done, (file, reading) in enumerate(zip(changed, bar, strict=True), 1):
            if time.monotonic() - progress_time > PROGRESS_SECONDS or done == len(changed):
                progress_time = time.monotonic()
                folders.set_progress(self._database, self._root, done, len(changed))
            if isinstance(reading, OSError):
                self._pass_over(file.path, reading)
                continue
            store_reading(self._database, reading, self._detector_id, self._model_id)
            stored_digests.add(reading.digest)
            if reading.faces is None:
                report.unchanged += 1
            else:
                report.analyzed += 1
        report.removed = sum(self._known[path].digest not in stored_digests for path in gone)
        return report

    def _has_changed(self, file: MediaFile) -> bool:
        """Tell whether a file is new, or it, its sidecars or the detector differ from the last scan's."""
        known = self._known.get(file.path)
        return not (
            known
            and known.stamp == file.stamp
            and known.sidecars == file.sidecars
            and known.finder == self._detector_id
        )

    def _is_edited(self, file: MediaFile) -> bool:
        """Tell whether a known path now holds content that has not been analysed."""
        try:
            return file.path in self._known and self._digest(file) not in self._analysed
        except OSError:
            return False

    def _mark_gone(self, files: list[MediaFile], prune: bool) -> list[str]:
        """Hide the library's photos under the root that are not among `files`, and return their paths.

        Without `prune`, an empty root or a link that leads nowhere is taken for a drive that is unplugged.
        """
        root_prefix = os.path.join(self._root, "")
        missing = [path for path in self._known.keys() - {file.path for file in files} if path.startswith(root_prefix)]
        if missing and not files and not prune:
            self._report.problems.append(
                f"{self._root}: empty, as if unplugged; --prune forgets its {len(missing)} photos"
            )
            return []
        unplugged = set() if prune else set(filter(_is_unplugged, {os.path.dirname(path) for path in missing}))
        unreadable = tuple(self._unreadable)
        gone = [
            path
            for path in missing
            if not (path + os.sep).startswith(unreadable) and os.path.dirname(path) not in unplugged
        ]
        occupied_folders = {os.path.dirname(file.path) for file in files}
        with self._database.transaction():
            for path in gone:
                photos.mark_gone(self._database, path, away=os.path.dirname(path) not in occupied_folders)
        return gone

    def _pass_over(self, path: str, error: OSError) -> None:
        self._unreadable.append(os.path.join(path, ""))
        self._report.problems.append(file_problem(path, error))

    def _digest(self, file: MediaFile) -> bytes:
        """Return the digest of a file's content. It is read at most once, and not at all if its stamp is known."""
        known = self._known.get(file.path)
        if known and known.stamp == file.stamp:
            return known.digest
        if file.path not in self._digests:
            check_file(Path(file.path))
            self._digests[file.path] = file_digest(file.path)
        return self._digests[file.path]

    def _read(self, analyzer: FaceAnalyzer, file: MediaFile) -> Reading | OSError:
        """Read one file, on a worker thread. An error is returned, so that the scan goes on."""
        try:
            media = open_media(file.path)
            digest = self._digest(file)
            size = media.size if isinstance(media, Photo) else None
            names = read_names(media) if isinstance(media, Photo) else NamedBoxes()
            faces = None if digest in self._analysed else _real_faces(analyzer, media)
        except OSError as error:
            return error
        return Reading(file, digest, media.taken, size, names, faces)


def _real_faces(analyzer: FaceAnalyzer, media: Photo | Video) -> list[Face]:
    """Analyse a file, unless kinlens made it up."""
    return [] if isinstance(media, Photo) and is_synthetic(media) else analyzer.analyze(media)


def _lasting_name(model: str | PathLike[str]) -> str:
    """Name a model or a detector so that it is found again from any working directory."""
    return os.path.abspath(model) if is_model_file(model) else str(model)


def _is_unplugged(folder: str) -> bool:
    """Tell whether the path to a folder passes through a link that leads nowhere."""
    return any(each.is_symlink() and not each.exists() for each in (Path(folder), *Path(folder).parents))
