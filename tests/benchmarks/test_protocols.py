import numpy as np
import pytest

from benchmarks.accuracy import age_errors, rank_one, ten_folds, vectors
from benchmarks.describing import Guess
from training.metrics import bcubed


def test_a_missed_face_is_an_error_in_every_protocol():
    guesses = [Guess(20, True, np.array([1.0, 0])), Guess(30, True, np.array([1.0, 0])), None]
    assert age_errors(guesses, [22, 30, 10]).tolist() == [2, 0, 90]
    assert rank_one(vectors(guesses), np.array([1, 1, 1])) == pytest.approx(2 / 3)
    cosines, same = np.tile([0.8, 0.1], 50), np.tile([True, False], 50)
    cosines[:2] = np.nan
    assert ten_folds(cosines, same) == pytest.approx(0.98)


def test_a_fold_does_not_choose_its_own_threshold():
    cosines, same = np.tile([0.8, 0.5], 10), np.tile([True, False], 10)
    cosines[:2] = 0.3, 0.1
    assert ten_folds(cosines, same) == pytest.approx(0.95)


def test_bcubed():
    assert bcubed("aabb", "xxyy") == 1
    assert bcubed("aaaa", "xxyy") == pytest.approx(2 / 3)
    assert bcubed("abcd", "xxyy") == pytest.approx(2 / 3)
