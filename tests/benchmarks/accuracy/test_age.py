import numpy as np

from benchmarks.accuracy.age import leave_one_person_out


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
