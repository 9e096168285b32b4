"""Age and gender."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, LeaveOneGroupOut

from benchmarks import testsets
from benchmarks.accuracy.report import Report
from benchmarks.describing import Contestants, Guesses, estimated_ages
from edge_runtime.arrays import Floats, Indices
from edge_runtime.faces.ages import OLDEST, median_ages
from export.subject import Answers, answer
from training.data import datasets
from training.data.datasets import Sample, age_group_of, utkface_split

ENOUGH = 50  # faces in a decade, to report it
TOLERANCES = np.arange(16)  # years, for the cumulative score
SMALL_CHILD = 3


def utkface(root: Path, contestants: Contestants, report: Report) -> None:
    samples = utkface_split(root)[1]
    ages, males = np.array([(sample.age, sample.male) for sample in samples]).T
    for model, guesses in contestants.describe([sample.path for sample in samples], chips=True).items():
        errors, right = _ages("UTKFace", model, guesses, ages, report), _genders(guesses, samples)
        report.add("accuracy", "UTKFace gender, %", model, 100 * right.mean())
        for male, title in enumerate(("female", "male")):
            report.add("bands", f"UTKFace, {title}: MAE", model, errors[males == male].mean())
            report.add("genders", f"{title}: right, %", model, 100 * right[males == male].mean())
        confidence = np.array([guess.gender_confidence if guess else 0.5 for guess in guesses])
        for title, chosen in {"all": ages >= 0, f"up to age {SMALL_CHILD}": ages <= SMALL_CHILD}.items():
            report.add("genders", f"{title}: right, %", model, 100 * right[chosen].mean())
            if model in contestants.ours:
                report.add("genders", f"{title}: mean confidence, %", model, 100 * confidence[chosen].mean())


def fgnet(root: Path, contestants: Contestants, report: Report) -> None:
    samples = testsets.fgnet(root)
    paths, ages = [sample.path for sample in samples], np.array([sample.age for sample in samples], float)
    for model, guesses in contestants.describe(paths).items():
        _ages("FG-NET", model, guesses, ages, report)
    cuts, people = contestants.cut(paths), np.array([sample.person for sample in samples])
    found = np.array([cut is not None for cut in cuts])
    for model, spec in contestants.ours.items():
        errors, answers = _worst(ages), answer(spec, [cut[1] for cut in cuts if cut])
        errors[found] = np.abs(leave_one_person_out(answers, ages[found], people[found]) - ages[found])
        report.add("accuracy", "FG-NET age MAE, leave one person out", model, errors.mean())


def fairface(root: Path, contestants: Contestants, report: Report) -> None:
    samples = datasets.fairface(root, "val").samples
    groups = age_group_of([sample.age_group[0] for sample in samples if sample.age_group])
    for model, guesses in contestants.describe([sample.path for sample in samples], chips=True).items():
        ages = estimated_ages(guesses)
        right = (age_group_of(ages) == groups) & ~np.isnan(ages)
        report.add("accuracy", "FairFace age group, %", model, 100 * right.mean())
        report.add("accuracy", "FairFace gender, %", model, 100 * _genders(guesses, samples).mean())


def adience(root: Path, contestants: Contestants, report: Report) -> None:
    samples = testsets.adience(root)
    for model, guesses in contestants.describe([sample.path for sample in samples]).items():
        apart = abs(adience_groups(estimated_ages(guesses)) - adience_groups(np.array([s.age for s in samples], float)))
        report.add("accuracy", "Adience age group, exact, %", model, 100 * np.mean(apart == 0))
        report.add("accuracy", "Adience age group, one off, %", model, 100 * np.mean(apart <= 1))
        report.add("accuracy", "Adience gender, %", model, 100 * _genders(guesses, samples).mean())


def leave_one_person_out(answers: Answers, ages: Floats, people: NDArray[Any]) -> Floats:
    """A throwaway head on the network's outputs corrects the root of its age. The other people also set its ridge."""
    guessed, logits = np.sqrt(median_ages(answers["age"])), answers["age"] - answers["age"].mean(axis=1, keepdims=True)
    parts = (logits, answers["gender"], answers["identity"], answers["kinship"], np.vander(guessed - 4, 4))
    features = np.hstack([part / np.sqrt(part.var(axis=0).sum()) for part in parts])
    roots = guessed.copy()
    for others, one in LeaveOneGroupOut().split(features, groups=people):
        head = GridSearchCV(Ridge(), {"alpha": [1, 3, 10, 30]}, scoring="neg_mean_absolute_error", cv=GroupKFold(3))
        head.fit(features[others], (np.sqrt(ages) - guessed)[others], groups=people[others])
        roots[one] += head.predict(features[one])
    squared: Floats = roots.clip(0) ** 2
    return squared


def age_errors(guesses: Floats, ages: Floats) -> Floats:
    return np.where(np.isnan(guesses), _worst(ages), np.abs(guesses - ages))


def _worst(ages: Floats) -> Floats:
    """The error of a missed face."""
    return np.maximum(ages, OLDEST - ages)


def _ages(name: str, model: str, guesses: Guesses, ages: Floats, report: Report) -> Floats:
    errors = age_errors(estimated_ages(guesses), ages)
    within = 100 * (errors <= TOLERANCES[:, None]).mean(axis=1)
    report.add("accuracy", f"{name} age MAE, years", model, errors.mean())
    report.add("accuracy", f"{name} ages within 5 years, %", model, within[5])
    report.curve(f"{name} cumulative score|error, years|faces, %", model, TOLERANCES, within)
    low, high = np.array([guess.age_range if guess else (np.nan, np.nan) for guess in guesses]).T
    decades: Indices = ages.astype(int) // 10
    bands = {f"{10 * n}-{10 * n + 9}": decades == n for n in np.flatnonzero(np.bincount(decades) >= ENOUGH)}
    for title, chosen in ({"all": ages >= 0} | bands).items():
        if title in bands:
            report.add("bands", f"{name}, {title}: MAE", model, errors[chosen].mean())
            report.add("biases", f"{name}, {title}", model, np.nanmean((estimated_ages(guesses) - ages)[chosen]))
        if np.any(low < high):
            inside = ((low <= ages) & (ages <= high))[chosen]
            report.add("ranges", f"{name}, {title} ({chosen.sum()} faces)", model, 100 * inside.mean())
    return errors


def _genders(guesses: Guesses, samples: Sequence[Sample]) -> NDArray[np.bool_]:
    return np.array([bool(g and (g.gender == "male") == s.male) for g, s in zip(guesses, samples, strict=True)])


def adience_groups(ages: Floats) -> Floats:
    """The number of the nearest one, or NaN."""
    apart = np.abs(np.clip(ages[:, None], *testsets.ADIENCE_GROUPS.T) - ages[:, None])
    return np.where(np.isnan(ages), np.nan, apart.argmin(axis=1))
