"""Train and judge a classic method as our models are judged. A face that is not found is a wrong answer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed
from sklearn.utils.validation import has_fit_parameter

from benchmarks.classic.method import Method, Subject
from benchmarks.data.testsets import PairList, ages_of, paths_of, people_of
from benchmarks.peers.contestants import Contestants
from edge_runtime.arrays import Floats, Mask
from edge_runtime.photo.photo import Photo
from training.data.datasets import Sample

FACES_PER_TASK = 200  # One face is too little work to send to another process.


class Trial(NamedTuple):
    """Holds what a trained method made of a test set."""

    answers: Floats  # For each sample or pair, with NaN for a missed face.
    one_face: Callable[[], object]  # It describes one face and predicts from it, to be timed.


@dataclass(frozen=True, eq=False)
class FaceSet:
    """Holds labelled samples, and the faces that were found in them."""

    samples: Sequence[Sample]
    subjects: dict[int, Subject]  # By their places in `samples`.

    @classmethod
    def find(cls, samples: Sequence[Sample], contestants: Contestants) -> FaceSet:
        """Find and align each sample's face, as for our own models."""
        faces = contestants.crop(paths_of(samples))
        return cls(
            samples, {place: Subject(samples[place].path, face.crop) for place, face in enumerate(faces) if face}
        )

    @property
    def ages(self) -> Floats:
        """Return the true age of each sample, in years."""
        return ages_of(self.samples)

    @property
    def found(self) -> list[int]:
        """Return the places of the samples whose face was found."""
        return list(self.subjects)


def train_and_test(method: Method, train: FaceSet, labels: Floats, *tests: FaceSet) -> list[Trial]:
    """Train once, with a label or a row of labels for each sample of `train`. Return a trial for each test set."""
    learner = method.learner().fit(_features(method.describe, train), labels[train.found])
    return [_trial(method, learner, faces, learner.predict(_features(method.describe, faces))) for faces in tests]


def leave_one_person_out(method: Method, faces: FaceSet) -> Trial:
    """Estimate each person's ages by a learner that was trained on all the other people."""
    features = _features(method.describe, faces)
    ages = faces.ages[faces.found]
    people = people_of(faces.samples)[faces.found]

    def train_on(chosen: Mask) -> Any:
        learner = method.learner()
        if has_fit_parameter(learner, "people"):
            return learner.fit(features[chosen], ages[chosen], people=people[chosen])
        return learner.fit(features[chosen], ages[chosen])

    def estimate(person: str) -> Any:
        return train_on(people != person).predict(features[people == person])

    names = np.unique(people)
    answers = np.zeros(len(ages))
    for person, estimates in zip(names, Parallel(n_jobs=-1)(map(delayed(estimate), names)), strict=True):
        answers[people == person] = estimates
    learner_to_time = train_on(np.full(len(people), True))
    return _trial(method, learner_to_time, faces, answers)


def kinship_folds(method: Method, pairs: PairList) -> Trial:
    """Score each pair's similarity by a learner that was trained on the other folds of the same relation."""
    subjects = [Subject(path, Photo(path).pixels()) for path in pairs.paths]
    features = np.array([method.describe(subject) for subject in subjects])[pairs.places]
    similarities = np.zeros(len(pairs.folds))
    for kind, fold in sorted(set(zip(pairs.kinds, pairs.folds, strict=True))):
        train = (pairs.kinds == kind) & (pairs.folds != fold)
        test = (pairs.kinds == kind) & (pairs.folds == fold)
        learner = method.learner().fit(features[train], pairs.matching[train])
        similarities[test] = learner.predict(features[test])

    def one_face() -> object:
        paired_with_itself = np.tile(method.describe(subjects[0]), (1, 2, 1))
        return learner.predict(paired_with_itself)

    return Trial(similarities, one_face)


@cache
def _features(describe: Callable[[Subject], Floats], faces: FaceSet) -> Floats:
    """Describe the faces that were found, on all cores. Methods that share their features share this work."""
    tasks = map(delayed(describe), faces.subjects.values())
    return np.array(Parallel(n_jobs=-1, batch_size=FACES_PER_TASK)(tasks))


def _trial(method: Method, learner: Any, faces: FaceSet, answers_of_found: Floats) -> Trial:
    answers = np.full((len(faces.samples), *answers_of_found.shape[1:]), np.nan)
    answers[faces.found] = answers_of_found
    subject = faces.subjects[faces.found[0]]
    return Trial(answers, one_face=lambda: learner.predict(method.describe(subject)[None]))
