import numpy as np
import pytest

from benchmarks.accuracy.metrics import age_errors, rank_one_among_others, verification_accuracy
from benchmarks.peers.contestants import estimated_ages, vectors
from tests.helpers import made_face
from training.metrics import bcubed


def test_a_missed_face_is_an_error_in_every_protocol():
    predictions = [made_face([1, 0], age=20), made_face([1, 0], age=30), None]
    assert age_errors(estimated_ages(predictions), np.array([22, 30, 10])).tolist() == [2, 0, 90]
    assert rank_one_among_others(vectors(predictions), np.array([1, 1, 1])) == pytest.approx(2 / 3)
    cosines, same = np.tile([0.8, 0.1], 50), np.tile([True, False], 50)
    cosines[:2] = np.nan
    assert verification_accuracy(cosines, same, np.arange(100) // 10) == pytest.approx(0.98)


def test_a_fold_does_not_choose_its_own_threshold():
    cosines, same = np.tile([0.8, 0.5], 10), np.tile([True, False], 10)
    cosines[:2] = 0.3, 0.1
    assert verification_accuracy(cosines, same, np.arange(20) // 2) == pytest.approx(0.95)


def test_bcubed():
    assert bcubed("aabb", "xxyy") == 1
    assert bcubed("aaaa", "xxyy") == pytest.approx(2 / 3)
    assert bcubed("abcd", "xxyy") == pytest.approx(2 / 3)
