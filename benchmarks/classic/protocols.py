"""Train and judge a classic method as our models are judged. A face that is not found is a wrong answer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed
from sklearn.utils.validation import has_fit_parameter

from benchmarks import testsets
from benchmarks.classic.method import Method, Subject
from benchmarks.describing import Contestants
from edge_runtime.arrays import Floats
from edge_runtime.photo.photo import Photo
from training.data.datasets import Sample


class Trial(NamedTuple):
    answers: Floats  # NaN for a missed face
    one_face: Callable[[], object]  # to be timed


@dataclass(frozen=True, eq=False)
class Faces:
    samples: Sequence[Sample]
    contestants: Contestants

    @cached_property
    def subjects(self) -> dict[int, Subject]:
        """By their place in `samples`."""
        cuts = self.contestants.cut([sample.path for sample in self.samples])
        return {place: Subject(self.samples[place].path, cut[1]) for place, cut in enumerate(cuts) if cut}

    def column(self, field: str) -> Any:
        return np.array([getattr(sample, field) for sample in self.samples])

    def filled(self, answers: Floats) -> Floats:
        whole = np.full((len(self.samples), *answers.shape[1:]), np.nan)
        whole[list(self.subjects)] = answers
        return whole


@cache
def _features(describe: Callable[[Subject], Floats], faces: Faces) -> Floats:
    return np.array(Parallel(-1, batch_size=200)(map(delayed(describe), faces.subjects.values())))


def train_and_test(method: Method, train: Faces, labels: Floats, *tests: Faces) -> list[Trial]:
    learner = method.learner().fit(_features(method.describe, train), labels[list(train.subjects)])
    return [_trial(method, learner, faces, learner.predict(_features(method.describe, faces))) for faces in tests]


def leave_one_person_out(method: Method, faces: Faces) -> Trial:
    features = _features(method.describe, faces)
    ages, people = (faces.column(field)[list(faces.subjects)] for field in ("age", "person"))

    def without(person: str) -> Any:
        learner, others = method.learner(), people != person
        told = {"people": people[others]} if has_fit_parameter(learner, "people") else {}
        return learner.fit(features[others], ages[others], **told)

    answers, everyone = np.zeros(len(ages)), np.unique(people)
    guess = delayed(lambda person: without(person).predict(features[people == person]))
    for person, guesses in zip(everyone, Parallel(-1)(map(guess, everyone)), strict=True):
        answers[people == person] = guesses
    return _trial(method, without(""), faces, answers)


def kinship_folds(method: Method, pairs: testsets.PairList) -> Trial:
    """Each pair's likeness. Each relation is learnt alone, on its other folds."""
    subjects = [Subject(path, Photo(path).pixels()) for path in pairs.paths]
    features, likeness = (
        np.array([method.describe(subject) for subject in subjects])[pairs.places],
        np.zeros(len(pairs.folds)),
    )
    for kind, fold in sorted(set(zip(pairs.kinds, pairs.folds, strict=True))):
        train, test = ((pairs.kinds == kind) & side for side in (pairs.folds != fold, pairs.folds == fold))
        learner = method.learner().fit(features[train], pairs.matching[train])
        likeness[test] = learner.predict(features[test])
    return Trial(likeness, lambda: learner.predict(np.tile(method.describe(subjects[0]), (1, 2, 1))))


def _trial(method: Method, learner: Any, faces: Faces, answers: Floats) -> Trial:
    subject = next(iter(faces.subjects.values()))
    return Trial(faces.filled(answers), lambda: learner.predict(method.describe(subject)[None]))
