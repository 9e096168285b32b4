"""Strangers who look alike: the hardest negatives for identity and kinship.

Strangers drawn at random mostly differ in ancestry, gender or age. A model that is trained or calibrated on them learns
those, and then calls any two people of one country relatives.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import RidgeClassifier

from edge_runtime.arrays import Floats, Indices, unit
from training.data.datasets import Sample, age_group_of

OLDEST_CHILD = 9  # Up to this age, strangers are more alike than adults are.
MIN_POPULATION_PAIRS = 1000  # A population with fewer says nothing about its last percent.


class Cohort(NamedTuple):
    """What some strangers have in common. A label that their data set lacks is None."""

    source: str
    look: str | None
    male: bool | None
    age_group: int | None


def cohorts(samples: Sequence[Sample]) -> dict[Cohort, Indices]:
    """Return the places in `samples` of each cohort's faces, with one face for each family or person."""
    members: dict[Cohort, dict[object, int]] = defaultdict(dict)
    for place, sample in enumerate(samples):
        age_group = int(age_group_of(sample.age_bounds[0])) if sample.age_bounds else None
        cohort = Cohort(sample.source, sample.look, sample.male, age_group)
        members[cohort].setdefault(sample.home or place, place)
    return {cohort: np.array(list(places.values())) for cohort, places in members.items()}


def pairs_within(places: Indices) -> Indices:
    """Return every pair of these places, n x 2."""
    return places[np.column_stack(np.triu_indices(len(places), 1))]


class Population(NamedTuple):
    """Pairs of strangers, n x 2, who share a data set, a look, a gender and an age group."""

    pairs: Indices
    are_children: bool


def lookalike_populations(samples: Sequence[Sample]) -> list[Population]:
    """Return the adults of each look and data set, and the children of each data set."""
    pairs = defaultdict(list)
    for cohort, places in cohorts(samples).items():
        if cohort.age_group is not None:  # A set without ages may show one person twice with no label to say so.
            are_children = bool(cohort.age_group <= age_group_of(OLDEST_CHILD))
            pairs[cohort.source, None if are_children else cohort.look, are_children].append(pairs_within(places))
    populations = [Population(np.concatenate(each), are_children) for (_, _, are_children), each in pairs.items()]
    return [population for population in populations if len(population.pairs) >= MIN_POPULATION_PAIRS]


def looks_of_families(samples: Sequence[Sample], features: Floats) -> dict[str, str]:
    """Return the look that each family is nearest to, given a recogniser's features for every sample.

    The samples that have a look teach a throwaway classifier. Without any, the result is empty.
    """
    labelled = [place for place, sample in enumerate(samples) if sample.look]
    faces = defaultdict(list)
    for place, sample in enumerate(samples):
        if sample.family:
            faces[sample.family].append(place)
    if not (labelled and faces):
        return {}
    classifier = RidgeClassifier(class_weight="balanced")
    classifier.fit(unit(features[labelled]), [samples[place].look for place in labelled])
    means = np.array([unit(features[places]).mean(axis=0) for places in faces.values()])
    return dict(zip(faces, classifier.predict(means).tolist(), strict=True))
