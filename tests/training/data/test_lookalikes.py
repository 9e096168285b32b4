"""Made-up features, in which everyone of one look shares a strong direction, as with a real recogniser."""

from pathlib import Path

import numpy as np
import pytest

from edge_runtime.arrays import sigmoid, unit
from export.strangers import fit_related, fit_same_person
from training.data.datasets import Relation, Sample
from training.data.lookalikes import cohorts, lookalike_populations, looks_of_families
from training.data.pairs import pair_cosines, related_pairs, same_person_pairs
from training.stages.projections import Described, fit_map

SIZE = 64
LOOKS = dict(zip(("east", "north", "south"), np.random.default_rng(0).normal(0, 1.2, (3, SIZE)), strict=True))


def made_faces(seed):
    """Return families of two with two photos each, and 120 lone strangers of each look; and the relations."""
    rng, samples, features, relations = np.random.default_rng(seed), [], [], []
    for look, common in LOOKS.items():
        for number in range(120):
            samples.append(Sample(Path(f"{look}{number}"), age_group=(20, 29), look=look))
            features.append(common + rng.normal(0, 1.5, SIZE))
            family, inherited = f"{look}/{number}", rng.normal(0, 0.8, SIZE)
            relations.append(Relation(f"{family}/mother", f"{family}/son"))
            for person in relations[-1][:2]:
                own = common + inherited + rng.normal(0, 0.9, SIZE)
                samples += [Sample(Path(f"{person}{photo}"), person=person, family=family) for photo in range(2)]
                features += list(own + rng.normal(0, 0.9, (2, SIZE)))
    return Described(samples, np.array(features)), relations


def passing(vectors, faces, threshold):
    populations = lookalike_populations(faces.samples)
    assert len(populations) == len(LOOKS)
    return max(np.mean(pair_cosines(vectors, each.pairs) > threshold) for each in populations)


def test_a_cohort_holds_no_two_of_one_family():
    faces, _ = made_faces(0)
    assert sorted(map(len, cohorts(faces.samples).values())) == [120, 120, 120, 360]


def test_a_family_gets_its_look():
    faces, _ = made_faces(0)
    looks = looks_of_families(faces.samples, faces.features)
    assert (len(looks), all(family.startswith(look) for family, look in looks.items())) == (360, True)


def test_kinship_finds_relatives_and_not_a_shared_look():
    (train, relations), (held_out, _), (test, _) = map(made_faces, range(3))
    project = fit_map("kinship", train, held_out, relations, seed=0)
    pairs, populations = related_pairs(held_out.samples, relations), lookalike_populations(held_out.samples)
    threshold = fit_related(unit(project(held_out.features)), pairs, populations)["related_threshold"]

    kinships = unit(project(test.features))
    assert passing(unit(test.features), test, threshold) > 0.8
    assert passing(kinships, test, threshold) < 0.3
    assert np.mean(pair_cosines(kinships, related_pairs(test.samples, relations).matching) > threshold) > 0.75


def test_thresholds_hold_even_for_a_model_that_has_learnt_the_look():
    faces, relations = made_faces(0)
    vectors, populations = unit(faces.features), lookalike_populations(faces.samples)
    kin = related_pairs(faces.samples, relations)
    assert passing(vectors, faces, fit_related(vectors, kin, populations)["related_threshold"]) <= 0.271
    fitted = fit_same_person(vectors, same_person_pairs(faces.samples), kin.matching, populations)
    assert passing(vectors, faces, fitted["same_person_threshold"]) <= 0.0081


def test_the_stated_prior_is_the_one_at_which_same_person_is_calibrated():
    faces, _relations = made_faces(0)
    vectors = unit(faces.features + np.random.default_rng(1).normal(0, 1.2, faces.features.shape))  # Poor photos.
    pairs = same_person_pairs(faces.samples)
    fitted = fit_same_person(vectors, pairs, np.zeros((0, 2), int), lookalike_populations(faces.samples))
    assert fitted["same_person_prior"] < 0.5

    def chance(pairs):
        return sigmoid(fitted["same_person_slope"] * (pair_cosines(vectors, pairs) - fitted["same_person_threshold"]))

    prior = fitted["same_person_prior"]
    lookalikes = np.concatenate([each.pairs for each in lookalike_populations(faces.samples)])
    of_strangers = (chance(lookalikes).mean() + chance(pairs.strangers).mean()) / 2
    assert prior * chance(pairs.matching).mean() + (1 - prior) * of_strangers == pytest.approx(prior, rel=0.2)
