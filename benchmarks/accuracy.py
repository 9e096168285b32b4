"""The accuracy protocols. A face that is not found counts as a wrong answer."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks.describing import Contestants, Guesses
from benchmarks.results import Rows
from edge_runtime.arrays import Floats
from edge_runtime.faces.ages import OLDEST
from edge_runtime.inference.manifest import ModelSpec
from training.datasets import utkface_split
from training.metrics import grouping_score

Figures = Iterator[tuple[str, str, float]]  # the measure, the model, the value


def measure(root: Path, contestants: Contestants) -> Rows:
    rows: dict[str, dict[str, object]] = {}
    for protocol in (lfw, fgnet, utkface, fiw, adience):
        for name, model, value in protocol(root, contestants):
            rows.setdefault(name, {"measure": name})[model] = (
                value if isinstance(value, int) else round(float(value), 2)
            )
    return list(rows.values())


def lfw(root: Path, contestants: Contestants) -> Figures:
    lines = [line.split() for line in (root / "labels/lfw_pairs.txt").read_text().splitlines()[1:]]
    named = [(line[0], line[1], line[-2] if len(line) == 4 else line[0], line[-1]) for line in lines]
    pairs = [[root / f"lfw-deepfunneled/{who}/{who}_{int(n):04}.jpg" for who, n in (row[:2], row[2:])] for row in named]
    paths, places = np.unique(np.array(pairs), return_inverse=True)
    for model, guesses in contestants.describe(paths.tolist(), "LFW").items():
        cosines = np.prod(vectors(guesses)[places.reshape(-1, 2)], axis=1).sum(axis=1)
        yield "LFW, ten folds, %", model, 100 * ten_folds(cosines, np.array([len(line) == 3 for line in lines]))


def fgnet(root: Path, contestants: Contestants) -> Figures:
    paths = sorted((root / "FGNET/images").glob("*.JPG"))
    people, ages = (np.array([int(path.name[part]) for path in paths]) for part in (slice(3), slice(4, 6)))
    for model, guesses in contestants.describe(paths, "FG-NET").items():
        yield "FG-NET rank-1, leave one image out, %", model, 100 * rank_one(vectors(guesses), people)
        yield from _age_figures("FG-NET", model, guesses, ages)


def utkface(root: Path, contestants: Contestants) -> Figures:
    samples = utkface_split(root)[1]
    for model, guesses in contestants.describe([sample.path for sample in samples], "UTKFace", chips=True).items():
        yield from _age_figures("UTKFace", model, guesses, np.array([sample.age for sample in samples]))
        right = [
            guess is not None and guess.male == sample.male for guess, sample in zip(guesses, samples, strict=True)
        ]
        yield "UTKFace gender, %", model, 100 * float(np.mean(right))


def fiw(root: Path, contestants: Contestants) -> Figures:
    lines = [line.split() for line in (root / "labels/fiw_val_pairs.txt").read_text().splitlines()]
    lines = [line for line in lines if len({Path(name).name.split("_")[0] for name in line[1:3]}) == 2]
    pairs = [[root / name.replace("Validation", "FIW") for name in line[1:3]] for line in lines]
    paths, places = np.unique(np.array(pairs), return_inverse=True)
    for model, guesses in contestants.describe(paths.tolist(), "FIW", aligned=True).items():
        cosines = np.prod(vectors(guesses, "kinship")[places.reshape(-1, 2)], axis=1).sum(axis=1)
        related = cosines > ModelSpec.load(contestants.ours[model]).calibration["related_threshold"]
        yield "FIW, different photos, %", model, 100 * np.mean(related == [line[-1] == "1" for line in lines])


def adience(root: Path, contestants: Contestants) -> Figures:
    paths = sorted((root / "Adience/faces").rglob("*.jpg"))
    for model, guesses in Contestants(contestants.ours, None).describe(paths, "Adience").items():
        threshold = ModelSpec.load(contestants.ours[model]).calibration["grouping_threshold"]
        score = grouping_score(np.nan_to_num(vectors(guesses)), [path.name.split(".")[1] for path in paths], threshold)
        yield "Adience album, BCubed F, %", model, 100 * score


def _age_figures(name: str, model: str, guesses: Guesses, ages: Floats) -> Figures:
    errors = age_errors(guesses, ages)
    yield f"{name} age MAE, years", model, errors.mean()
    yield f"{name} age MAE up to age 2, years", model, errors[ages <= 2].mean()
    if any(guess and guess.age_range for guess in guesses):
        low, high = np.array([(guess and guess.age_range) or (np.nan, np.nan) for guess in guesses]).T
        yield f"{name} ages inside `age_range`, %", model, 100 * np.mean((low <= ages) & (ages <= high))
    yield f"{name} faces missed", model, guesses.count(None)


def age_errors(guesses: Guesses, ages: Sequence[float] | Floats) -> Floats:
    """A missed face gets the largest error that the age allows."""
    return np.array([abs(g.age - age) if g else max(age, OLDEST - age) for g, age in zip(guesses, ages, strict=True)])


def vectors(guesses: Guesses, output: str = "identity") -> Floats:
    """A missed face is all NaN, which fails every comparison."""
    missing = np.full_like(next(getattr(guess, output) for guess in guesses if guess), np.nan)
    return np.array([getattr(guess, output) if guess else missing for guess in guesses])


def ten_folds(cosines: Floats, same: Floats) -> float:
    """Each tenth is judged by the threshold that is best on the other nine."""
    thresholds = np.linspace(-1, 1, 2001)[:, None]
    right = np.where(same, cosines >= thresholds, cosines < thresholds).reshape(len(thresholds), 10, -1).mean(axis=2)
    chosen = (right.sum(axis=1, keepdims=True) - right).argmax(axis=0)
    return float(right[chosen, np.arange(10)].mean())


def rank_one(identities: Floats, people: Floats) -> float:
    cosines = np.nan_to_num(identities @ identities.T, nan=-2)
    np.fill_diagonal(cosines, -2)
    return float(np.mean((people[cosines.argmax(axis=1)] == people) & (cosines.max(axis=1) > -2)))
