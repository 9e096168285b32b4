"""Count one moment as one photo: pass over the files that repeat a main photo, but never at the cost of a correction.

A companion that is passed over has a row with no faces, so that later scans need not open it. Its `finder` names the
main photo's stamp, so it is looked at again when that photo changes or goes.
"""

from collections.abc import Sequence

from edge_runtime.album.scan.regions import read_names
from edge_runtime.album.store import photos
from edge_runtime.album.store.database import Database
from edge_runtime.album.store.summaries import refresh_summaries
from edge_runtime.photo.files import MediaFile
from edge_runtime.photo.moments import is_same_moment, main_photos
from edge_runtime.photo.photo import Photo
from edge_runtime.photo.video import open_media


class Companions:
    """Knows which `files` of a scan may repeat another, and decides which do."""

    def __init__(self, database: Database, files: Sequence[MediaFile]) -> None:
        self._database = database
        self._mains = main_photos(files)
        self._files = [file for file in files if file.path in self._mains]

    def main_of(self, file: MediaFile) -> MediaFile | None:
        """Return the photo that a file repeats, if its name suggests one."""
        return self._mains.get(file.path)

    def finder(self, file: MediaFile) -> str | None:
        """Return what stands for the detector in the row of this file, while it is passed over."""
        main = self.main_of(file)
        return f"companion of {main.stamp}" if main else None

    def repeats_main(self, file: MediaFile) -> bool:
        """Tell whether a file shows the moment of its main photo, and has no names that this lacks.

        It does not use the database, so any thread may call it.
        """
        try:
            main = Photo(self._mains[file.path].path)
            other = open_media(file.path)
            return is_same_moment(main, other) and not (isinstance(other, Photo) and _names(other) - _names(main))
        except OSError:  # Then it is read by itself, and reported if it is damaged.
            return False

    def pass_over(self, file: MediaFile) -> None:
        """Record a file as a companion, inside a transaction. Its faces go out of sight, as a deleted photo's do."""
        photos.set_aside(self._database, file.path)
        photos.save(self._database, None, file, photos.NOT_READ, str(self.finder(file)), size=None, taken=None)

    def settle(self, failed: set[str]) -> set[str]:
        """Pass over the companions that had been analysed, if nothing is lost by it. Return the paths of all.

        Call it after grouping, when the people of each main photo are known. The `failed` paths could not be read.
        """
        passed_over = set()
        for file in self._files:
            main_path = self._mains[file.path].path
            row = photos.at_path(self._database, file.path)
            main = photos.at_path(self._database, main_path)
            if not (row and main) or failed & {file.path, main_path}:
                continue
            if row.digest != photos.NOT_READ:
                with self._database.transaction():
                    if photos.holds_more_than(self._database, row.id, main.id) or not self.repeats_main(file):
                        continue
                    self.pass_over(file)
                    refresh_summaries(self._database)
            passed_over.add(file.path)
        return passed_over


def _names(photo: Photo) -> set[str]:
    return {region.name for source in read_names(photo).sources for region in source}
