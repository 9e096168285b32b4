"""What is known of one face."""

from dataclasses import dataclass, field
from typing import Literal

from edge_runtime.arrays import Floats, Pixels

Gender = Literal["female", "male"]


@dataclass(frozen=True, eq=False)
class Face:
    box: tuple[float, float, float, float]  # x1, y1, x2, y2 in pixels of the upright, full-size photo
    score: float
    landmarks: Floats = field(repr=False)  # 5 x 2: the eyes, the nose and the corners of the mouth
    age: float
    age_range: tuple[float, float]  # holds the true age 80% of the time
    maleness: float  # the probability that the face appears male
    identity: Floats = field(repr=False)
    kinship: Floats = field(repr=False)
    quality: float  # from 0 to 1
    crop: Pixels | None = field(default=None, repr=False)  # aligned, as the network saw it
    picture: object = field(default=None, repr=False)  # equal for the faces of one photo or video
    taken: str | None = None  # its date
    time: float | None = None  # in a video: the second that `box` belongs to ...
    span: tuple[float, float] | None = None  # ... and when the face was first and last seen

    @property
    def gender(self) -> Gender:
        return gender_of(self.maleness)

    @property
    def gender_confidence(self) -> float:
        return max(self.maleness, 1 - self.maleness)


def gender_of(maleness: float) -> Gender:
    return "male" if maleness > 0.5 else "female"
