import numpy as np
import pytest

from benchmarks import scale
from benchmarks.accuracy.age import age_errors, leave_one_person_out
from benchmarks.accuracy.identity import by_folds, rank_one
from benchmarks.describing import estimated_ages, vectors
from tests.helpers import made_face
from training.metrics import bcubed


def test_a_missed_face_is_an_error_in_every_protocol():
    guesses = [made_face([1, 0], age=20), made_face([1, 0], age=30), None]
    assert age_errors(estimated_ages(guesses), np.array([22, 30, 10])).tolist() == [2, 0, 90]
    assert rank_one(vectors(guesses), np.array([1, 1, 1])) == pytest.approx(2 / 3)
    cosines, same = np.tile([0.8, 0.1], 50), np.tile([True, False], 50)
    cosines[:2] = np.nan
    assert by_folds(cosines, same, np.arange(100) // 10) == pytest.approx(0.98)


def test_a_fold_does_not_choose_its_own_threshold():
    cosines, same = np.tile([0.8, 0.5], 10), np.tile([True, False], 10)
    cosines[:2] = 0.3, 0.1
    assert by_folds(cosines, same, np.arange(20) // 2) == pytest.approx(0.95)


def test_bcubed():
    assert bcubed("aabb", "xxyy") == 1
    assert bcubed("aaaa", "xxyy") == pytest.approx(2 / 3)
    assert bcubed("abcd", "xxyy") == pytest.approx(2 / 3)


def test_a_person_left_out_does_not_teach_their_own_age():
    rng, people = np.random.default_rng(0), np.repeat(np.arange(6), 5)
    answers = {
        name: rng.normal(size=(30, size))
        for name, size in {"age": 101, "gender": 1, "identity": 8, "kinship": 8}.items()
    }
    ages = rng.uniform(5, 60, 30)
    first, second = (leave_one_person_out(answers, each, people) for each in (ages, np.where(people, ages, 90)))
    assert np.array_equal(first[:5], second[:5])
    assert not np.array_equal(first[5:], second[5:])


def test_the_scale_benchmark_groups_its_made_up_people(tmp_path):
    figures = {row["measure"]: row["600 faces"] for row in scale.measure(tmp_path, (600,))}
    assert 12 <= figures["people"] < 60
