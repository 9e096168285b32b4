"""Bring a library up to date with a folder. Each step is safe to interrupt."""

import os
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from os import PathLike
from pathlib import Path

from tqdm import tqdm

from edge_runtime.album.grouping.update import group_faces
from edge_runtime.album.records import Report, ScanSettings
from edge_runtime.album.scan.companions import Companions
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
from edge_runtime.photo.files import MediaFile, check_file, size_in, walk
from edge_runtime.photo.moments import role_of
from edge_runtime.photo.photo import Photo
from edge_runtime.photo.synthetic import is_synthetic
from edge_runtime.photo.video import Video, open_media

PROGRESS_SECONDS = 0.5  # How often the progress is written, for other processes to show.
DAMAGED = -1  # It takes the place of a partly read file's `sidecars`, so that every scan reports that file again.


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
        scan = Scan(database, root, analyzer)
        scan.read_changes(make_analyzer, workers, progress, prune)
        photos.delete_gone(database, prune)
        group_faces(database, analyzer.spec, anew=regroup)
        scan.settle_companions()
        photos.delete_gone(database)
    return scan.report


class Scan:
    """Compares one folder with the library, and reads and stores the files that differ."""

    def __init__(self, database: Database, root: Path, analyzer: FaceAnalyzer) -> None:
        self._database = database
        self._root = root
        self._analyzers = [analyzer]
        self._detector_id = analyzer.cropper.detector.id
        self._model_id = analyzer.spec.id
        self.report = Report()
        known = photos.known_files(database)
        self._known = {os.fsdecode(file.path): file for file in known if file.path}
        self._analysed = {file.digest for file in known if file.finder == self._detector_id}
        # The files whose faces the library holds. Sizes tell most other files from these without reading them.
        held = [file for file in known if file.stamp and file.digest != photos.NOT_READ]
        self._held_sizes = {size_in(file.stamp) for file in held}
        self._held_digests = {file.digest for file in held}
        self._digests: dict[str, bytes] = {}
        self._failed: set[str] = set()  # The files and folders that could not be read.
        self._files = list(walk(root, self._report_failure, self._report_unread))
        self._companions = Companions(database, self._files)
        self._newly_analysed: set[str] = set()

    def read_changes(
        self, make_analyzer: Callable[[], FaceAnalyzer], workers: int | None, progress: bool, prune: bool
    ) -> None:
        """Read the changed files on worker threads, and store them in order on this one."""
        gone = self._mark_gone(self._files, prune)
        changed = [file for file in self._files if self._has_changed(file)]
        # Edited files come last, so that whatever was moved away from their paths has been found by then.
        changed.sort(key=self._is_edited)
        # But companions come later still, because one is needed if its main photo proves to be damaged.
        companions = [file for file in changed if self._companions.main_of(file)]
        others = [file for file in changed if not self._companions.main_of(file)]
        readings = chain.from_iterable(self._readings(files, make_analyzer, workers) for files in (others, companions))

        bar = tqdm(readings, total=len(changed), unit="photo", leave=False, disable=None if progress else True)
        stored_digests = set()
        progress_time = 0.0
        for done, (file, reading) in enumerate(zip(others + companions, bar, strict=True), 1):
            if time.monotonic() - progress_time > PROGRESS_SECONDS or done == len(changed):
                progress_time = time.monotonic()
                folders.set_progress(self._database, self._root, done, len(changed))
            if reading is None:
                with self._database.transaction():
                    self._companions.pass_over(file)
            elif isinstance(reading, OSError):
                self._report_failure(file.path, reading)
            else:
                store_reading(self._database, reading, self._detector_id, self._model_id)
                stored_digests.add(reading.digest)
                if reading.faces is not None:
                    self._newly_analysed.add(file.path)
                if reading.damage:
                    self.report.problems.append(reading.damage)
        gone_digests = (self._known[path].digest for path in gone)
        self.report.removed = sum(digest not in stored_digests and digest != photos.NOT_READ for digest in gone_digests)

    def settle_companions(self) -> None:
        """Pass over the companions that add nothing, now that the faces are grouped, and count all the files."""
        companions = self._companions.settle(self._failed)
        listed = {file.path for file in self._files} - self._failed - companions
        self.report.analyzed = len(listed & self._newly_analysed)
        self.report.unchanged = len(listed - self._newly_analysed)
        self.report.companions = dict(Counter(sorted(role_of(path).value for path in companions)))

    def _readings(
        self, files: list[MediaFile], make_analyzer: Callable[[], FaceAnalyzer], workers: int | None
    ) -> Iterator[Reading | OSError | None]:
        """Read files on worker threads, with the analyzers that have been made already and as many more as needed."""
        spare = list(self._analyzers)

        def next_analyzer() -> FaceAnalyzer:
            if spare:
                return spare.pop()
            self._analyzers.append(make_analyzer())
            return self._analyzers[-1]

        return map_on_threads(self._read, files, next_analyzer, workers)

    def _has_changed(self, file: MediaFile) -> bool:
        """Tell whether a file is new, or it, its sidecars, its main photo or the detector have changed."""
        known = self._known.get(file.path)
        return not (
            known
            and known.stamp == file.stamp
            and known.sidecars == file.sidecars
            and known.finder in (self._detector_id, self._companions.finder(file))
        )

    def _is_edited(self, file: MediaFile) -> bool:
        """Tell whether a known path now holds content that has not been analysed."""
        known = self._known.get(file.path)
        try:
            return known is not None and known.digest != photos.NOT_READ and self._digest(file) not in self._analysed
        except OSError:
            return False

    def _mark_gone(self, files: list[MediaFile], prune: bool) -> list[str]:
        """Hide the library's photos under the root that are not among `files`, and return their paths.

        Without `prune`, an empty root or a link that leads nowhere is taken for a drive that is unplugged.
        """
        root_prefix = os.path.join(self._root, "")
        missing = [path for path in self._known.keys() - {file.path for file in files} if path.startswith(root_prefix)]
        if missing and not files and not prune:
            self.report.problems.append(
                f"{self._root}: empty, as if unplugged; --prune forgets its {len(missing)} photos"
            )
            return []
        unplugged = set() if prune else set(filter(_is_unplugged, {os.path.dirname(path) for path in missing}))
        unreadable = tuple(os.path.join(path, "") for path in self._failed)  # As prefixes of all that lies under them.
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

    def _report_failure(self, path: str, error: OSError) -> None:
        self._failed.add(path)
        self.report.problems.append(file_problem(path, error))

    def _report_unread(self, path: str) -> None:
        if not path.startswith(str(self._database.path.resolve())):  # The library may lie among the photos.
            self.report.unread.setdefault(os.path.splitext(path)[1].lower(), []).append(path)

    def _digest(self, file: MediaFile) -> bytes:
        """Return the digest of a file's content. It is read at most once, and not at all if its stamp is known."""
        known = self._known.get(file.path)
        if known and known.stamp == file.stamp and known.digest != photos.NOT_READ:
            return known.digest
        if file.path not in self._digests:
            check_file(Path(file.path))
            self._digests[file.path] = file_digest(file.path)
        return self._digests[file.path]

    def _read(self, analyzer: FaceAnalyzer, file: MediaFile) -> Reading | OSError | None:
        """Read one file, on a worker thread. Return None for a companion, and any error, so that the scan goes on."""
        try:
            if self._need_not_be_read(file):
                return None
            media = open_media(file.path)
            digest = self._digest(file)
            size = media.size if isinstance(media, Photo) else None
            names = read_names(media) if isinstance(media, Photo) else NamedBoxes()
            faces = None if digest in self._analysed else _real_faces(analyzer, media)
            damage = media.damage if isinstance(media, Video) else None
        except OSError as error:
            return error
        if damage:
            file = file._replace(sidecars=DAMAGED)
        return Reading(file, digest, media.taken, size, names, faces, damage)

    def _need_not_be_read(self, file: MediaFile) -> bool:
        """Tell whether a file repeats a sound main photo. If the library has its faces, grouping comes first."""
        main = self._companions.main_of(file)
        if not main or main.path in self._failed:
            return False
        known = self._known.get(file.path)
        if known and known.digest != photos.NOT_READ:
            return False
        has_moved_here = size_in(file.stamp) in self._held_sizes and self._digest(file) in self._held_digests
        return not has_moved_here and self._companions.repeats_main(file)


def _real_faces(analyzer: FaceAnalyzer, media: Photo | Video) -> list[Face]:
    """Analyse a file, unless kinlens made it up."""
    return [] if isinstance(media, Photo) and is_synthetic(media) else analyzer.analyze(media)


def _lasting_name(model: str | PathLike[str]) -> str:
    """Name a model or a detector so that it is found again from any working directory."""
    return os.path.abspath(model) if is_model_file(model) else str(model)


def _is_unplugged(folder: str) -> bool:
    """Tell whether the path to a folder passes through a link that leads nowhere."""
    return any(each.is_symlink() and not each.exists() for each in (Path(folder), *Path(folder).parents))
