"""Read the research test sets: their photos, and the right answers. `root` is the folder that holds them all."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.io import loadmat

from edge_runtime.arrays import Floats, Indices, Mask
from training.data.datasets import Sample
from training.data.pairs import pair_cosines

LFW_FOLDS = 10  # The list of pairs holds them one after another.
# The youngest and the oldest age of each of Adience's groups. There are gaps between them.
ADIENCE_GROUPS = np.array([(0, 2), (4, 6), (8, 12), (15, 20), (25, 32), (38, 43), (48, 53), (60, 100)])
KINFACE_SETS = ("KinFaceW-I", "KinFaceW-II")
KINFACE_FOLDERS = {"fs": "father-son", "fd": "father-dau", "ms": "mother-son", "md": "mother-dau"}
# FIW's code for each relation, and the words that `compare` has for it.
FIW_RELATIONS = {
    "fs": "father, son",
    "fd": "father, daughter",
    "ms": "mother, son",
    "md": "mother, daughter",
    "bb": "brothers",
    "ss": "sisters",
    "sibs": "brother, sister",
    "gfgs": "grandfather, grandson",
    "gfgd": "grandfather, granddaughter",
    "gmgs": "grandmother, grandson",
    "gmgd": "grandmother, granddaughter",
}
# FIW's list of pairs has the sexes of grandparents and grandchildren inverted.
FIW_CORRECTIONS = {"gfgs": "gmgd", "gfgd": "gmgs", "gmgs": "gfgd", "gmgd": "gfgs"}


class Pair(NamedTuple):
    """Holds one line of a verification list."""

    first: Path
    second: Path
    matching: bool  # They show one person, or two relatives.
    kind: str = ""  # The code of the relation.
    fold: int = 0


class Triplet(NamedTuple):
    """Holds the photos of a couple and of a child, who may be theirs."""

    child: Path
    father: Path
    mother: Path
    matching: bool


@dataclass(frozen=True)
class PairList:
    """Holds a verification list of n pairs by column, so that each photo is analysed once."""

    paths: list[Path]  # Each photo, once.
    places: Indices  # The places in `paths` of each pair's photos, n x 2.
    matching: Mask
    kinds: NDArray[Any]
    folds: Indices

    @classmethod
    def of(cls, pairs: Sequence[Pair]) -> PairList:
        """Turn the lines of a list into its columns."""
        photos = np.array([(pair.first, pair.second) for pair in pairs])
        paths, places = np.unique(photos, return_inverse=True)
        return cls(
            paths=paths.tolist(),
            places=places.reshape(-1, 2),
            matching=np.array([pair.matching for pair in pairs]),
            kinds=np.array([pair.kind for pair in pairs]),
            folds=np.array([pair.fold for pair in pairs]),
        )

    def cosines(self, vectors: Floats) -> Floats:
        """Return the cosine of each pair, given a unit vector for each of `paths`."""
        return pair_cosines(vectors, self.places)


def paths_of(samples: Sequence[Sample]) -> list[Path]:
    """Return the photo of each sample."""
    return [sample.path for sample in samples]


def ages_of(samples: Sequence[Sample]) -> Floats:
    """Return the true age of each sample, in years."""
    return np.array([sample.age for sample in samples], float)


def males_of(samples: Sequence[Sample]) -> Mask:
    """Tell for each sample whether it is labelled male."""
    return np.array([sample.male for sample in samples], bool)


def people_of(samples: Sequence[Sample]) -> NDArray[Any]:
    """Return the name of each sample's person."""
    return np.array([sample.person for sample in samples])


def lfw(root: Path) -> PairList:
    """Read the pairs of Labeled Faces in the Wild."""

    def photo(name: str, number: str) -> Path:
        return root / f"lfw-deepfunneled/{name}/{name}_{int(number):04}.jpg"

    lines = (root / "labels/lfw_pairs.txt").read_text().splitlines()[1:]
    pairs = []
    for place, line in enumerate(lines):
        # A line is "name number number" for one person, and "name number name number" for two.
        name, number, *other_names, other_number = line.split()
        second = photo(other_names[0] if other_names else name, other_number)
        fold = LFW_FOLDS * place // len(lines)
        pairs.append(Pair(photo(name, number), second, matching=not other_names, fold=fold))
    return PairList.of(pairs)


def fiw(root: Path) -> PairList:
    """Read the validation pairs of Families in the Wild, less those whose faces were cut from one picture."""
    pairs = []
    for _, first, second, kind, related in _fiw_lines(root / "labels/fiw_val_pairs.txt"):
        if _fiw_picture(first) != _fiw_picture(second):
            pairs.append(Pair(root / first, root / second, related == "1", FIW_CORRECTIONS.get(kind, kind)))
    return PairList.of(pairs)


def fiw_triplets(root: Path) -> list[Triplet]:
    """Read FIW's validation triplets, less those whose child was cut from a parent's picture."""
    triplets = []
    for father, mother, child, *_, related in _fiw_lines(root / "labels/fiw_val_triplets.txt"):
        if _fiw_picture(child) not in (_fiw_picture(father), _fiw_picture(mother)):
            triplets.append(Triplet(root / child, root / father, root / mother, related == "1"))
    return triplets


def kinface(root: Path, name: str) -> PairList:
    """Read the pairs of a parent and a child in one of `KINFACE_SETS`."""
    pairs = []
    for kind, folder in KINFACE_FOLDERS.items():
        images = root / name / "images" / folder
        table = loadmat(root / name / f"meta_data/{kind}_pairs.mat", squeeze_me=True)["pairs"]
        for fold, related, parent, child in table:
            pairs.append(Pair(images / parent, images / child, bool(related), kind, fold))
    return PairList.of(pairs)


def fgnet(root: Path) -> list[Sample]:
    """Read FG-NET, whose file names give the person and the age, as in 001A02.JPG."""
    paths = sorted((root / "FGNET/images").glob("*.JPG"))
    return [Sample(path, age=int(path.name[4:6]), person=path.name[:3]) for path in paths]


def rof(root: Path, part: str) -> list[Sample]:
    """Read one part of Real-world Occluded Faces: `neutral`, `sunglasses` or `masked`."""
    paths = sorted((root / "ROF" / part).glob("*/*"))
    return [Sample(path, person=path.parent.name.partition("_wearing")[0]) for path in paths]


def adience(root: Path) -> list[Sample]:
    """Read the faces of Adience's first fold that are present. `age` is the middle of the age group."""
    samples = []
    for row in csv.DictReader((root / "Adience/fold_0_data.txt").read_text().splitlines(), delimiter="\t"):
        person = row["face_id"]
        photo = row["original_image"]
        path = root / f"Adience/faces/{row['user_id']}/coarse_tilt_aligned_face.{person}.{photo}"
        if path.exists():
            age = sum(map(int, row["age"].strip("()").split(","))) / 2
            samples.append(Sample(path, age=age, male=row["gender"] == "m", person=person, photo=photo))
    return sorted(samples, key=lambda sample: sample.path)


def adience_groups(ages: Floats) -> Floats:
    """Return the number of the Adience group that is nearest to each age. NaN stays NaN."""
    youngest, oldest = ADIENCE_GROUPS.T
    distances = np.abs(np.clip(ages[:, None], youngest, oldest) - ages[:, None])
    return np.where(np.isnan(ages), np.nan, distances.argmin(axis=1))


def _fiw_lines(file: Path) -> list[list[str]]:
    """Return the words of each line, with the folder renamed to the one that holds the faces here."""
    return [line.split() for line in file.read_text().replace("Validation", "FIW").splitlines()]


def _fiw_picture(face: str) -> str:
    """Return the id of the picture that a face was cut from."""
    return Path(face).name.split("_")[0]
