"""Measure the estimates of age and gender."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, LeaveOneGroupOut

from benchmarks.accuracy.metrics import age_errors
from benchmarks.data import testsets
from benchmarks.data.testsets import adience_groups, ages_of, males_of, paths_of, people_of
from benchmarks.peers.contestants import Contestants, Predictions, estimated_ages
from benchmarks.report.plots import Plot
from benchmarks.report.scorecard import Scorecard
from edge_runtime.arrays import Floats, Mask
from edge_runtime.faces.ages import median_ages
from export.subject import Answers, answer
from training.data import datasets
from training.data.datasets import Sample, age_group_of, utkface_split

LEAVE_ONE_PERSON_OUT = "FG-NET age MAE, leave one person out"  # The measure that the papers report on FG-NET.
MIN_FACES_IN_DECADE = 50  # A decade with fewer is too noisy to report.
TOLERANCES = np.arange(16)  # The errors, in years, at which the cumulative score is drawn.
OLDEST_TODDLER = 3  # Up to this age a face says little about gender, so these are reported apart.
RIDGE_PENALTIES = [1, 3, 10, 30]  # The throwaway head chooses among these, ...
RIDGE_FOLDS = 3  # ... by cross-validation on this many folds of the other people.
TYPICAL_ROOT_AGE = 4  # The square root of 16 years, about which the head's cubic is centred.


def utkface(root: Path, contestants: Contestants, scores: Scorecard) -> None:
    """Score age and gender on UTKFace's test tenth, in all and for each gender."""
    _, samples = utkface_split(root)
    ages = ages_of(samples)
    males = males_of(samples)
    genders = {"female": ~males, "male": males}
    age_spans = {"all": np.full(len(ages), True), f"up to age {OLDEST_TODDLER}": ages <= OLDEST_TODDLER}
    for model, predictions in contestants.describe(paths_of(samples), chips=True).items():
        errors = _score_ages("UTKFace", model, predictions, ages, scores)
        right = _gender_is_right(predictions, samples)
        scores.add("accuracy", "UTKFace gender, %", model, 100 * right.mean())
        for title, chosen in genders.items():
            scores.add("bands", f"UTKFace, {title}: MAE", model, errors[chosen].mean())
            scores.add("genders", f"{title}: right, %", model, 100 * right[chosen].mean())
        confidences = np.array([face.gender_confidence if face else 0.5 for face in predictions])
        for title, chosen in age_spans.items():
            scores.add("genders", f"{title}: right, %", model, 100 * right[chosen].mean())
            if model in contestants.ours:
                scores.add("genders", f"{title}: mean confidence, %", model, 100 * confidences[chosen].mean())


def fgnet(root: Path, contestants: Contestants, scores: Scorecard) -> None:
    """Score age on FG-NET: with no training on it, and for our models also leaving one person out."""
    samples = testsets.fgnet(root)
    ages = ages_of(samples)
    for model, predictions in contestants.describe(paths_of(samples)).items():
        _score_ages("FG-NET", model, predictions, ages, scores)

    faces = contestants.crop(paths_of(samples))
    found = np.array([face is not None for face in faces])
    for model, spec in contestants.ours.items():
        answers = answer(spec, [face.crop for face in faces if face])
        estimates = np.full(len(samples), np.nan)
        estimates[found] = leave_one_person_out(answers, ages[found], people_of(samples)[found])
        scores.add("accuracy", LEAVE_ONE_PERSON_OUT, model, age_errors(estimates, ages).mean())


def fairface(root: Path, contestants: Contestants, scores: Scorecard) -> None:
    """Score the age group and the gender on FairFace's validation faces."""
    samples = datasets.fairface(root, "val").samples
    groups = age_group_of([sample.age_group[0] for sample in samples if sample.age_group])
    for model, predictions in contestants.describe(paths_of(samples), chips=True).items():
        estimates = estimated_ages(predictions)
        right = (age_group_of(estimates) == groups) & ~np.isnan(estimates)
        scores.add("accuracy", "FairFace age group, %", model, 100 * right.mean())
        scores.add("accuracy", "FairFace gender, %", model, 100 * _gender_is_right(predictions, samples).mean())


def adience(root: Path, contestants: Contestants, scores: Scorecard) -> None:
    """Score the age group and the gender on Adience."""
    samples = testsets.adience(root)
    for model, predictions in contestants.describe(paths_of(samples)).items():
        groups = adience_groups(estimated_ages(predictions))
        for measure, figure in adience_figures(groups, _gender_is_right(predictions, samples), samples).items():
            scores.add("accuracy", measure, model, figure)


def adience_figures(groups: Floats, gender_is_right: Mask, samples: Sequence[Sample]) -> dict[str, float]:
    """Return Adience's three measures in %, given the number of each sample's estimated age group."""
    groups_off = abs(groups - adience_groups(ages_of(samples)))
    return {
        "Adience age group, exact, %": float(100 * np.mean(groups_off == 0)),
        "Adience age group, one off, %": float(100 * np.mean(groups_off <= 1)),
        "Adience gender, %": float(100 * gender_is_right.mean()),
    }


def leave_one_person_out(answers: Answers, ages: Floats, people: NDArray[Any]) -> Floats:
    """Return each face's age in years, corrected by a throwaway head that learnt from all the other people.

    The head is a ridge regression from the network's outputs to the error in the square root of its age.
    """
    estimated_roots = np.sqrt(median_ages(answers["age"]))
    residuals = np.sqrt(ages) - estimated_roots
    parts = (
        answers["age"] - answers["age"].mean(axis=1, keepdims=True),
        answers["gender"],
        answers["identity"],
        answers["kinship"],
        np.vander(estimated_roots - TYPICAL_ROOT_AGE, 4),
    )
    features = np.hstack([part / np.sqrt(part.var(axis=0).sum()) for part in parts])  # Each part weighs the same.
    roots = estimated_roots.copy()
    for train, test in LeaveOneGroupOut().split(features, groups=people):
        folds = GroupKFold(RIDGE_FOLDS)
        head = GridSearchCV(Ridge(), {"alpha": RIDGE_PENALTIES}, scoring="neg_mean_absolute_error", cv=folds)
        head.fit(features[train], residuals[train], groups=people[train])
        roots[test] += head.predict(features[test])
    corrected: Floats = roots.clip(0) ** 2
    return corrected


def _score_ages(data_set: str, model: str, predictions: Predictions, ages: Floats, scores: Scorecard) -> Floats:
    """Add the figures for exact ages, in all and by decade. Return each face's absolute error in years."""
    estimates = estimated_ages(predictions)
    errors = age_errors(estimates, ages)
    cumulative = 100 * (errors <= TOLERANCES[:, None]).mean(axis=1)
    scores.add("accuracy", f"{data_set} age MAE, years", model, errors.mean())
    scores.add("accuracy", f"{data_set} ages within 5 years, %", model, cumulative[5])
    scores.add_curve(Plot(f"{data_set} cumulative score", "error, years", "faces, %"), model, TOLERANCES, cumulative)

    decades = _decades(ages)
    for title, chosen in decades.items():
        scores.add("bands", f"{data_set}, {title}: MAE", model, errors[chosen].mean())
        scores.add("biases", f"{data_set}, {title}", model, np.nanmean((estimates - ages)[chosen]))

    youngest, oldest = np.array([face.age_range if face else (np.nan, np.nan) for face in predictions]).T
    if np.any(youngest < oldest):  # The peer gives no range.
        inside = (youngest <= ages) & (ages <= oldest)
        for title, chosen in ({"all": np.full(len(ages), True)} | decades).items():
            scores.add("ranges", f"{data_set}, {title} ({chosen.sum()} faces)", model, 100 * inside[chosen].mean())
    return errors


def _decades(ages: Floats) -> dict[str, Mask]:
    """Return the faces of each decade that has enough of them, under a title such as 20-29."""
    decades = ages.astype(int) // 10
    reported = np.flatnonzero(np.bincount(decades) >= MIN_FACES_IN_DECADE)
    return {f"{10 * decade}-{10 * decade + 9}": decades == decade for decade in reported}


def _gender_is_right(predictions: Predictions, samples: Sequence[Sample]) -> Mask:
    pairs = zip(predictions, samples, strict=True)
    return np.array([face is not None and (face.gender == "male") == sample.male for face, sample in pairs])
