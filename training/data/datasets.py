"""The research data sets, each read as a list of labelled samples."""

import csv
import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from edge_runtime.arrays import Indices
from edge_runtime.faces.ages import OLDEST

# A photo is a ready crop, has one face to find, has any number of faces, or has no human face at all.
Framing = Literal["aligned", "portrait", "scene", "faceless"]
FIRST_MAN = 7381  # All-Age-Faces numbers its women first, and its men from here.
LAG_YOUNG = (0, 19)  # LAG says only whether a face is young or adult.
LAG_ADULT = (18, OLDEST)
THINGS = ("DogsVsCats", "PhotoArt50", "Houses")
FAIRFACE_AGE_GROUPS = {
    "0-2": (0, 2),
    "3-9": (3, 9),
    "10-19": (10, 19),
    "20-29": (20, 29),
    "30-39": (30, 39),
    "40-49": (40, 49),
    "50-59": (50, 59),
    "60-69": (60, 69),
    "more than 70": (70, OLDEST),
}


@dataclass(frozen=True)
class Sample:
    """One photo and its labels. A label that its data set lacks is None."""

    path: Path
    framing: Framing = "portrait"
    age: float | None = None
    male: bool | None = None
    person: str | None = None
    family: str | None = None
    photo: str | None = None  # Faces that were cut from one picture share this.
    age_group: tuple[int, int] | None = None  # The youngest and the oldest age, where the exact one is not known.
    look: str | None = None  # FairFace's group. It only draws look-alike strangers: no output predicts it.
    masked: bool = False
    source: str = ""  # The name of its data set.

    @property
    def age_bounds(self) -> tuple[float, float] | None:
        """The youngest and the oldest that the face may be. They are equal where the age is known."""
        return self.age_group if self.age is None else (self.age, self.age)

    @property
    def home(self) -> str | None:
        """People from different homes are strangers."""
        return self.family or self.person

    @property
    def picture(self) -> str | Path:
        """What names the picture that the face was cut from."""
        return self.photo or self.path

    @property
    def held_out(self) -> bool:
        """One in ten, by whole families and people, is kept from training to choose settings and calibrate."""
        return tenth(f"held out {self.home or self.path.name}") == 0


class Relation(NamedTuple):
    """Two people related by blood."""

    first: str
    second: str
    kind: str = ""


@dataclass(frozen=True)
class DataSet:
    """A data set's samples, and its credit for the model card."""

    samples: list[Sample]
    credit: str
    relations: list[Relation] = field(default_factory=list)


def age_group_of(ages: ArrayLike) -> Indices:
    """Return the number of the FairFace age group that holds each age, rounded to a whole year."""
    return np.searchsorted([youngest - 0.5 for youngest, _ in FAIRFACE_AGE_GROUPS.values()], ages, "right") - 1


def tenth(name: str) -> int:
    """Return a number from 0 to 9 that depends on the name alone, by which data is split."""
    return int(hashlib.md5(name.encode()).hexdigest(), 16) % 10


def utkface_split(root: Path) -> tuple[list[Sample], list[Sample]]:
    """Return the training and the test chips. Copies of any other chip are left out of training."""
    train: dict[bytes, Sample] = {}
    test = []
    for path in sorted((root / "UTKFace").glob("*.jpg")):
        age, gender, *_ = path.name.split("_")
        sample = Sample(path, age=int(age), male=gender == "0")
        if tenth(path.name) == 0:
            test.append(sample)
        else:
            train.setdefault(_content(path), sample)
    for sample in test:
        train.pop(_content(sample.path), None)
    return list(train.values()), test


def _content(path: Path) -> bytes:
    return hashlib.md5(path.read_bytes()).digest()


def utkface(root: Path) -> DataSet:
    """Read UTKFace's training chips, with their ages and genders."""
    return DataSet(utkface_split(root)[0], "UTKFace (Zhang, Song and Qi), non-commercial research")


def aaf(root: Path) -> DataSet:
    """Read All-Age-Faces. A file is named by a serial number, which also gives the gender, and the age."""
    numbers = {path: path.stem.split("A") for path in sorted(root.glob("AAF/original images/*.jpg"))}
    samples = [Sample(path, age=int(age), male=int(serial) >= FIRST_MAN) for path, (serial, age) in numbers.items()]
    return DataSet(samples, "All-Age-Faces (Cheng, Li, Wang, Yu and Wang), offered for research")


def fairface(root: Path, part: str = "train") -> DataSet:
    """Read the faces that are present, as the label files list more. The labels are as crowd workers perceived them."""
    samples = []
    for file, ages, gender, look, *_ in _rows(root / f"FairFace/fairface_label_{part}.csv"):
        if (path := root / "FairFace" / file).exists():
            samples.append(Sample(path, male=gender == "Male", age_group=FAIRFACE_AGE_GROUPS[ages], look=look))
    return DataSet(samples, "FairFace (Kärkkäinen and Joo), CC BY 4.0")


def fiw(root: Path, part: str = "train") -> DataSet:
    """Read Families in the Wild, with its people, families and relations."""
    genders = {member: gender == "m" for member, gender in _rows(root / "labels/fiw_gender.csv")}
    samples = []
    for path in sorted(root.glob(f"FIW/{part}-faces/*/*/*.jpg")):
        family, member = path.parts[-3:-1]
        person, photo = f"{family}/{member}", path.name.split("_")[0]
        samples.append(Sample(path, "aligned", None, genders.get(person), person, family, photo))
    relations = [Relation(*row[:3]) for row in _rows(root / "labels/fiw_relations.csv")]
    return DataSet(samples, "Families in the Wild (Robinson and others), non-commercial research", relations)


def _rows(path: Path) -> list[list[str]]:
    return list(csv.reader(path.read_text().splitlines()))[1:]


def lag(root: Path) -> DataSet:
    """Read Large Age-Gap. People who are also in LFW give their faces, but not their identities."""
    tested = {folder.name.lower() for folder in root.glob("lfw-deepfunneled/*")}
    samples = []
    for path in sorted((root / "LAG").rglob("*.png")):
        person = path.relative_to(root).parts[1]
        age_group = LAG_YOUNG if path.parent.name == "y" else LAG_ADULT
        samples.append(Sample(path, person=None if person in tested else person, age_group=age_group))
    return DataSet(samples, "Large Age-Gap (Bianco), non-commercial research")


def cfp(root: Path) -> DataSet:
    """Read Celebrities in Frontal-Profile without identities, because many of its people are in LFW."""
    samples = [Sample(path) for path in sorted((root / "CFP").rglob("*.jpg"))]
    return DataSet(samples, "Celebrities in Frontal-Profile (Sengupta and others), non-commercial research")


def wider(root: Path) -> DataSet:
    """Read WIDER FACE's training photos, as unlabelled scenes."""
    samples = [Sample(path, "scene") for path in sorted((root / "WIDER/WIDER_train").rglob("*.jpg"))]
    return DataSet(samples, "WIDER FACE (Yang, Luo, Loy and Tang), non-commercial research")


def rmfd(root: Path) -> DataSet:
    """Read faces in masks. They have no labels, because the folders are not people."""
    samples = [Sample(path, "scene", masked=True) for path in sorted((root / "RMFD").rglob("*.jpg"))]
    return DataSet(samples, "the Real-World Masked Face Dataset (Wang and others), offered for research")


def things_split(root: Path) -> tuple[list[Sample], list[Sample]]:
    """Return the training and the test photos of cats, dogs, teddy bears and rooms. A fifth are for the test."""
    samples = [Sample(path, "faceless") for folder in THINGS for path in sorted((root / folder).rglob("*.jpg"))]
    train = [sample for sample in samples if tenth(sample.path.name) % 5]
    test = [sample for sample in samples if not tenth(sample.path.name) % 5]
    return train, test


def things(root: Path) -> DataSet:
    """Read photos of what is not a person. A few show people too, whom the loss on them forgives."""
    credit = "Dogs vs. Cats (Elson and others), Photo-Art-50 (Wu, Cai and Hall) and Houses (Ahmed and Moustafa)"
    return DataSet(things_split(root)[0], f"{credit}, offered for research")


RESEARCH_SETS: dict[str, Callable[..., DataSet]] = {
    read.__name__: read for read in (utkface, aaf, fairface, fiw, lag, cfp, wider, rmfd, things)
}
