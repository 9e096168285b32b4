"""Fill a library with faces that are already described, by the same steps that a scan takes."""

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
    """Adds made-up photos to a library, as if `model` had described their faces. No file is read."""

    def __init__(self, library: Library, model: ModelSpec) -> None:
        self._database = library.database
        self._model = model
        self._count = self._database.column("SELECT count(*) FROM photos")[0]

    def add(self, faces: list[Face], year: float | None = None, size: tuple[int, int] = (2000, 1500)) -> str:
        """Store one photo of this width and height, and return its path. The fraction of `year` gives the day."""
        self._count += 1
        path = f"/made/{self._count:07}.jpg"
        reading = Reading(
            file=MediaFile(path, "", 0),
            digest=hashlib.sha256(path.encode()).digest(),
            taken=None if year is None else _taken_in(year),
            size=size,
            names=NamedBoxes(),
            faces=faces,
        )
        store_reading(self._database, reading, detector="made", model=self._model.id)
        return path

    def group(self, anew: bool = False) -> None:
        """Group the new faces into people, as the end of a scan does. With `anew`, group all of them again."""
        group_faces(self._database, self._model, anew)


def _taken_in(year: float) -> Taken:
    day = date(int(year), 1, 1) + timedelta(days=year % 1 * 365)
    return Taken(str(day), "exif")
