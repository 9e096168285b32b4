"""The records that a `Library` takes and gives. The fields of several are those of the commands' JSON rows."""

from dataclasses import dataclass, field
from typing import NamedTuple

from edge_runtime.arrays import Floats
from edge_runtime.faces.face import Box, Gender

Who = int | str  # A person's id or name.

PARENT_KINDS = ("parent", "adoptive-parent", "step-parent")
RELATION_KINDS = (*PARENT_KINDS, "partner", "sibling")
MIN_PARENT_CHANCE = 0.5  # By default, a parent is suggested only if that is more likely than not.
MAX_GEDCOM_BYTES = 50_000_000  # An imported file is held in memory whole.


def title_of(person: int, name: str | None) -> str:
    """Return what to call someone who may have no name."""
    return name or f"Person {person}"


@dataclass(frozen=True)
class StoredFace:
    """Describes a face of the library. Its age is exact if both the birth and the photo's date are known."""

    id: int
    photo: str  # The path of its photo or video.
    box: Box
    person: int | None
    name: str | None
    age: float
    age_range: tuple[float, float]
    gender: Gender
    quality: float
    taken: str | None
    taken_source: str | None
    time: float | None  # Seconds into a video.
    page: int = 1  # Only a TIFF has more than one.


class FaceSource(NamedTuple):
    """Locates a face in its photo or video, so that it can be cut out again."""

    photo_id: int
    path: str
    digest: bytes  # The SHA-256 of the file.
    width: int | None  # In pixels. A video has no size here, and a TIFF has that of its first page.
    height: int | None
    landmarks: Floats  # Of shape (5, 2).
    page: int


class TimelineFace(NamedTuple):
    """Places a face in its person's life."""

    id: int
    age: int  # In whole years.
    year: float | None  # The date of its photo.


@dataclass(frozen=True)
class Person:
    """Describes someone who is in a photo, as all their faces together show them."""

    id: int
    name: str | None
    photos: int
    gender: Gender
    born: str | None  # The ISO date that the user gave.
    birth_year: int | None  # It is unknown if none was given and none of their photos has a date.
    ages: tuple[float, float]  # The youngest and the oldest that they are seen at.
    hidden: bool
    best_face: int
    best_photo: str

    @property
    def title(self) -> str:
        """Return their name, or else "Person" and their id."""
        return title_of(self.id, self.name)


@dataclass(frozen=True)
class Question:
    """Asks whether two people are one."""

    first: Person  # The one who is in more photos.
    second: Person
    chance: float


@dataclass(frozen=True)
class Year:
    """Estimates when a photo was taken."""

    year: int
    range: tuple[int, int]  # It holds the true year about 80% of the time.


class Relation(NamedTuple):
    """Records that `first` is the `kind` of `second`. A kind of None says that they are none of `RELATION_KINDS`."""

    first: int
    kind: str | None
    second: int

    @property
    def pair(self) -> frozenset[int]:
        """Return the two people, in no order."""
        return frozenset((self.first, self.second))


@dataclass(frozen=True)
class Link:
    """Says in a family tree that `first` is, or may be, the `kind` of `second`."""

    first: int
    kind: str
    second: int
    confirmed: bool = False
    chance: float | None = None  # Only a suggested parent has one.
    reasons: tuple[str, ...] = ()

    @property
    def wording(self) -> str:
        """Return the words between the two names, such as "may be a parent of"."""
        verb = "is" if self.confirmed else "may be"
        article = "an" if self.kind.startswith("a") else "a"
        return f"{verb} {article} {self.kind} of"

    @property
    def why(self) -> str:
        """Return the chance and the reasons, on one line."""
        return "; ".join((f"{self.chance:.0%} likely", *self.reasons) if self.chance else self.reasons)


@dataclass(frozen=True)
class Member:
    """Describes someone in a family tree, who need not be in any photo."""

    id: int
    name: str | None
    gender: Gender | None
    born: str | None
    birth_year: int | None
    best_face: int | None  # It is None for someone who is in no photo.

    @property
    def title(self) -> str:
        """Return their name, or else "Person" and their id."""
        return title_of(self.id, self.name)


@dataclass(frozen=True)
class Family:
    """Holds people who are connected by confirmed or suggested links."""

    id: int  # The lowest of its members' ids.
    members: list[Member]
    links: list[Link]


class ScanSettings(NamedTuple):
    """Names the model and the detector of a scan, as `organize` takes them."""

    model: str
    detector: str


@dataclass(frozen=True)
class Progress:
    """Tells how far a running scan has come."""

    folder: str
    done: int
    total: int  # The files that are new or changed.


@dataclass
class Report:
    """Counts the files of a finished scan."""

    analyzed: int = 0
    unchanged: int = 0  # Moved and copied files count here too.
    removed: int = 0
    problems: list[str] = field(default_factory=list)
    companions: dict[str, int] = field(default_factory=dict)  # Files that repeat a photo beside them, counted by kind.
    unread: dict[str, list[str]] = field(default_factory=dict)  # The paths of other kinds of file, by extension.


@dataclass
class Exported:
    """Tells what an export wrote, and what it passed over."""

    written: int = 0  # Sidecars, links, rows or people.
    problems: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Imported:
    """Counts what a GEDCOM file brought."""

    matched: int  # People whom the library already had.
    added: int
    relations: int

    @property
    def summary(self) -> str:
        """Return the counts in words."""
        return f"People: {self.matched} matched by name, {self.added} added. Relations added: {self.relations}."
