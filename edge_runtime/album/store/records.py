"""The rows that the store gives to the rest of `album`. Each field is read from the column of the same name."""

from typing import NamedTuple

from edge_runtime.arrays import Floats, Indices
from edge_runtime.faces.face import Box


class KnownFile(NamedTuple):
    """Holds what a scan needs to tell whether a file has changed."""

    path: bytes | None  # It is None once the file is gone.
    stamp: str
    sidecars: int
    digest: bytes
    finder: str  # The id of the detector that searched it.


class PhotoRow(NamedTuple):
    """Holds what is needed to tell a moved, a copied and an edited photo apart."""

    id: int
    path: bytes | None
    digest: bytes
    finder: str
    width: int | None
    height: int | None


class FaceRow(NamedTuple):
    """Holds a face as a scan finds it in the library, whatever its state."""

    id: int
    photo: int
    person: int | None
    placed: str | None  # It is "user" or "region" if its person was not our guess.
    state: str | None  # It is "rejected" or "forgotten" if it is not shown.
    label: str | None  # The name that its file last gave it.
    x1: float
    y1: float
    x2: float
    y2: float
    time: float | None  # Seconds into a video, or a page after the first.
    first_seen: float | None
    last_seen: float | None
    model: str
    identity: bytes

    @property
    def box(self) -> Box:
        """Return the four sides together."""
        return self.x1, self.y1, self.x2, self.y2


class SidecarFace(NamedTuple):
    """Holds a face of a photo, with the name that its sidecar should give it."""

    id: int
    path: bytes
    stamp: str
    name: str | None  # It is None for a hidden person, and for a face that is not shown.
    label: str | None
    state: str | None
    x1: float
    y1: float
    x2: float
    y2: float

    @property
    def box(self) -> Box:
        """Return the four sides together."""
        return self.x1, self.y1, self.x2, self.y2


class GroupingFace(NamedTuple):
    """Holds what grouping needs of a face, apart from its embedding."""

    id: int
    person: int | None
    grouped: bool  # It has been given to a person, or to no one.
    quality: float
    age: float
    range_width: float  # The width of its age range, in years.
    prominent: bool  # It is not in the background of its photo.
    photo: int
    content: str  # It is the same for all copies of a photo.
    taken: str | None
    year: float | None  # The same date, in years.
    first_seen: float | None  # Seconds into a video, or a number for a scan's page and print.
    last_seen: float | None


class KinshipFaces(NamedTuple):
    """Holds the faces of some people as arrays of shape (faces,), sorted by owner."""

    owners: Indices  # The index of each face's person: 0, 1 and so on.
    photos: Indices
    vectors: Floats  # The kinship embeddings, of shape (faces, channels).
    qualities: Floats
    ages: Floats
    range_widths: Floats  # The width of each age range, in years.
    years: Floats  # The date of each photo, or NaN.


class PersonRow(NamedTuple):
    """Holds what the user has said of a person."""

    id: int
    name: str | None
    born: str | None
    gender: str | None
    kept: bool  # A correction has touched them, so no grouping splits or absorbs them.


class PersonBirth(NamedTuple):
    """Holds a person's given or estimated birth."""

    id: int
    year: float
    is_given: bool
    youngest: float  # The lowest age that they are seen at.


class Refusal(NamedTuple):
    """Records that a face is not a person."""

    face: int
    person: int


class Doubt(NamedTuple):
    """Holds two people who may be one."""

    first: int
    second: int
    chance: float
    photos_product: int  # The number of photos of one, times that of the other.
    is_named: bool  # At least one has a name.
