"""What is known of one face."""

from dataclasses import dataclass, field
from typing import Literal, get_args

from edge_runtime.arrays import Floats, Pixels

Gender = Literal["female", "male"]
GENDERS = get_args(Gender)
Box = tuple[float, float, float, float]  # x1, y1, x2, y2 in pixels of the upright, full-size photo.


@dataclass(frozen=True, eq=False)
class Face:
    """Describes one face of a photo, or one appearance of a face in a video."""

    box: Box
    score: float  # The detector's confidence.
    landmarks: Floats = field(repr=False)  # Of shape (5, 2): the eyes, the nose and the corners of the mouth.
    age: float  # In years.
    age_range: tuple[float, float]  # It holds the true age 80% of the time.
    maleness: float  # The probability that the face appears male.
    identity: Floats = field(repr=False)  # A unit vector, near to those of the same person.
    kinship: Floats = field(repr=False)  # A unit vector, near to those of relatives.
    quality: float  # From 0 to 1.
    crop: Pixels | None = field(default=None, repr=False)  # Aligned, as the network saw it.
    picture: object = field(default=None, repr=False)  # It is equal for the faces of one photo or video.
    taken: str | None = None  # The ISO date of that photo or video.
    time: float | None = None  # In a video, the second that `box` belongs to.
    span: tuple[float, float] | None = None  # In a video, the first and the last second in which it was seen.
    page: int = 1  # The page that `box` belongs to. Only a TIFF has more than one.
    print_number: int = 0  # On a scanned page, which print it is on, from 1. Otherwise it is 0.
    is_human: bool = True  # Only `FaceAnalyzer.describe` gives a face for which it is false, such as a dog's.

    @property
    def gender(self) -> Gender:
        """Return how the face appears."""
        return gender_of(self.maleness)

    @property
    def gender_confidence(self) -> float:
        """Return the probability of `gender`."""
        return max(self.maleness, 1 - self.maleness)


def gender_of(maleness: float) -> Gender:
    """Return the likelier gender, given the probability of appearing male."""
    return "male" if maleness > 0.5 else "female"
