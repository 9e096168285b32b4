"""The test sets: their photos, and the right answers."""

import csv
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.io import loadmat

from edge_runtime.arrays import Floats, Indices
from training.data.datasets import Sample
from training.data.pairs import pair_cosines

ADIENCE_GROUPS = np.array([(0, 2), (4, 6), (8, 12), (15, 20), (25, 32), (38, 43), (48, 53), (60, 100)])
KINFACE_RELATIONS = {"fs": "father-son", "fd": "father-dau", "ms": "mother-son", "md": "mother-dau"}
# The list has the sexes of grandparents and grandchildren inverted.
FIW_CORRECTIONS = {"gfgs": "gmgd", "gfgd": "gmgs", "gmgs": "gfgd", "gmgd": "gfgs"}


@dataclass(frozen=True)
class PairList:
    paths: list[Path]
    places: Indices  # of each pair's two photos
    matching: NDArray[np.bool_]
    kinds: NDArray[Any]
    folds: Indices

    @classmethod
    def of(cls, rows: list[tuple[Path, Path, bool, str, int]]) -> PairList:
        first, second, matching, kinds, folds = map(np.array, zip(*rows, strict=True))
        paths, places = np.unique(np.stack([first, second], axis=1), return_inverse=True)
        return cls(paths.tolist(), places.reshape(-1, 2), matching, kinds, folds)

    def cosines(self, vectors: Floats) -> Floats:
        return pair_cosines(vectors, self.places)


def lfw(root: Path) -> PairList:
    def photo(name: str, number: str) -> Path:
        return root / f"lfw-deepfunneled/{name}/{name}_{int(number):04}.jpg"

    rows = [line.split() for line in (root / "labels/lfw_pairs.txt").read_text().splitlines()[1:]]
    return PairList.of(
        [
            (
                photo(*row[:2]),
                photo(row[0] if len(row) == 3 else row[2], row[-1]),
                len(row) == 3,
                "",
                10 * n // len(rows),
            )
            for n, row in enumerate(rows)
        ]
    )


def fiw(root: Path) -> PairList:
    """The validation pairs that come from different photos."""
    rows = []
    for line in (root / "labels/fiw_val_pairs.txt").read_text().replace("Validation", "FIW").splitlines():
        _, first, second, kind, related = line.split()
        if len({Path(name).name.split("_")[0] for name in (first, second)}) == 2:
            rows.append((root / first, root / second, related == "1", FIW_CORRECTIONS.get(kind, kind), 0))
    return PairList.of(rows)


def fiw_triplets(root: Path) -> list[tuple[Path, Path, Path, bool]]:
    """A child, a father and a mother, where the child comes from another photo; and whether it is theirs."""
    rows = []
    for line in (root / "labels/fiw_val_triplets.txt").read_text().replace("Validation", "FIW").splitlines():
        father, mother, child = (root / name for name in line.split()[:3])
        if child.name.split("_")[0] not in {parent.name.split("_")[0] for parent in (father, mother)}:
            rows.append((child, father, mother, line.split()[-1] == "1"))
    return rows


def kinface(root: Path) -> PairList:
    return PairList.of(
        [
            (root / "images" / folder / parent, root / "images" / folder / child, bool(related), kind, fold)
            for kind, folder in KINFACE_RELATIONS.items()
            for fold, related, parent, child in loadmat(root / f"meta_data/{kind}_pairs.mat", squeeze_me=True)["pairs"]
        ]
    )


def fgnet(root: Path) -> list[Sample]:
    paths = sorted((root / "FGNET/images").glob("*.JPG"))
    return [Sample(path, age=int(path.name[4:6]), person=path.name[:3]) for path in paths]


def rof(root: Path, part: str) -> list[Sample]:
    """Read one part of Real-world Occluded Faces: `neutral`, `sunglasses` or `masked`."""
    paths = sorted((root / "ROF" / part).glob("*/*"))
    return [Sample(path, person=path.parent.name.partition("_wearing")[0]) for path in paths]


def adience(root: Path) -> list[Sample]:
    """`age` is the middle of the age group."""
    samples = []
    for row in csv.DictReader((root / "Adience/fold_0_data.txt").read_text().splitlines(), delimiter="\t"):
        path = (
            root / f"Adience/faces/{row['user_id']}/coarse_tilt_aligned_face.{row['face_id']}.{row['original_image']}"
        )
        if path.exists():
            age = sum(map(int, row["age"].strip("()").split(","))) / 2
            male, person, photo = row["gender"] == "m", row["face_id"], row["original_image"]
            samples.append(Sample(path, age=age, male=male, person=person, photo=photo))
    return sorted(samples, key=lambda sample: sample.path)
