"""Fill a library with faces that are already described, by the steps that a scan takes."""

import hashlib
from datetime import date, timedelta

from edge_runtime import Face, Library
from edge_runtime.album.grouping.update import group_faces
from edge_runtime.album.scan.regions import NamedBoxes
from edge_runtime.album.scan.storing import Reading, store_reading
from edge_runtime.inference.manifest import ModelSpec
from edge_runtime.photo.dates import Taken
from edge_runtime.photo.files import MediaFile


class Filler:
    def __init__(self, library: Library, model: ModelSpec) -> None:
        self._database, self._model = library.database, model
        self._count = self._database.column("SELECT count(*) FROM photos")[0]

    def add(self, faces: list[Face], year: float | None = None, size: tuple[int, int] = (2000, 1500)) -> str:
        """One photo. Return its made-up path."""
        self._count += 1
        path = f"/made/{self._count:07}.jpg"
        taken = None if year is None else Taken(str(date(int(year), 1, 1) + timedelta(year % 1 * 365)), "exif")
        reading = Reading(
            MediaFile(path, "", 0), hashlib.sha256(path.encode()).digest(), taken, size, NamedBoxes(), faces
        )
        store_reading(self._database, reading, "made", self._model.id)
        return path

    def group(self, anew: bool = False) -> None:
        group_faces(self._database, self._model, anew)
