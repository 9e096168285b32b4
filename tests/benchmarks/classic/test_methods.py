"""Each classic method learns what it is meant to, from made-up faces."""

from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from benchmarks.accuracy.metrics import kinship_accuracy
from benchmarks.classic import ages, bif, cnn, colour, dropout_svm, hough, hybrid, nrml
from benchmarks.classic.method import Subject
from benchmarks.classic.protocols import FaceSet, kinship_folds, leave_one_person_out, train_and_test
from benchmarks.data.testsets import Pair, PairList
from tests.synthetic import drawn_face
from training.data.datasets import Sample


def lined(rng, age):
    """Skin with one wrinkle for each two years."""
    pixels = np.full((112, 112, 3), (200, 150, 130), np.uint8)
    for start in rng.integers(15, 95, (int(age) // 2, 2)):
        cv2.line(pixels, start, start + np.array([10, 1]), (175, 131, 114))
    return pixels


def faces(subjects, years, people=None):
    samples = [Sample(Path(), age=age, person=who) for age, who in zip(years, people or years, strict=True)]
    return FaceSet(samples, {place: each for place, each in enumerate(subjects) if each})


@pytest.fixture(scope="module")
def wrinkled():
    rng = np.random.default_rng(0)
    return [
        faces([Subject(Path(), lined(rng, age)) for age in years], years)
        for years in ([2, 6, 72, 76] * n for n in (15, 3))
    ]


@pytest.mark.parametrize(
    "method", [hybrid.GROUP, hybrid.SINGLE, hybrid.HIERARCHICAL, dropout_svm.METHOD, hough.METHOD, bif.METHOD]
)
def test_wrinkles_tell_the_age(wrinkled, method):
    train, test = wrinkled
    (trial,) = train_and_test(method, train, train.ages, test)
    assert np.abs(trial.answers - test.ages).mean() < 15  # guessing gives 35
    assert trial.one_face() == pytest.approx(trial.answers[0])


@pytest.mark.parametrize("architecture", ["levi_hassner", "lmtcnn"])
def test_the_networks_learn_both_labels(architecture):
    rng, old = np.random.default_rng(0), np.arange(60) % 2
    crops = np.array([drawn_face(rng, 70 * each, each, rng.normal(128, 25, (4, 4, 3))) for each in old])
    learner = cnn.Estimator(architecture, steps=90, batch=4).fit(crops[:40], np.outer(old[:40], (7, 1)))
    assert np.mean(learner.predict(crops[40:]) == np.outer(old[40:], (7, 1))) > 0.9


def test_ages_follows_growth_and_a_missed_face_has_no_answer(tmp_path):
    rng, subjects, years = np.random.default_rng(0), [], [0, 10, 20, 30] * 12
    shape = rng.uniform(20, 80, (68, 2))
    for folder in ("images", "points"):
        (tmp_path / folder).mkdir()
    for number, age in enumerate(years):
        Image.fromarray(rng.integers(0, 255, (112, 112, 3), np.uint8)).save(path := tmp_path / f"images/{number}A.png")
        points = shape * (1, 1 + age / 100) + rng.normal(0, 0.3, shape.shape)
        np.savetxt(
            tmp_path / f"points/{number}a.pts", points, header="version: 1\nn_points: 68\n{", footer="}", comments=""
        )
        subjects.append(Subject(path, None))
    trial = leave_one_person_out(ages.METHOD, faces([None, *subjects[1:]], years, [str(n // 4) for n in range(48)]))
    assert np.isnan(trial.answers[0])
    assert np.abs(trial.answers - years)[1:].mean() < 4  # guessing gives 10


@pytest.mark.parametrize(("method", "shared"), [(nrml.LBP, 0), (nrml.HOG, 0), (nrml.MULTI_VIEW, 0), (colour.METHOD, 1)])
def test_kin_are_told_by_pattern_or_by_light(tmp_path, method, shared):
    rng, rows = np.random.default_rng(0), []
    for family in range(40):
        pattern, light = rng.normal(0, 30, (16, 16, 1)), rng.normal(128, 25, 3)
        for member in "pc":
            pixels = cv2.resize(pattern + rng.normal(0, 8, pattern.shape), (64, 64))[..., None] + (
                light if shared else [128] * 3
            )
            Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(tmp_path / f"{family}{member}.png")
        for child in (family, family ^ 1):
            rows.append(
                Pair(tmp_path / f"{family}p.png", tmp_path / f"{child}c.png", child == family, "fs", family // 8)
            )
    pairs = PairList.of(rows)
    assert kinship_accuracy(pairs, kinship_folds(method, pairs).answers) > 0.85
    assert shared or kinship_accuracy(pairs, kinship_folds(colour.METHOD, pairs).answers) < 0.65
