"""Calibrate what is asked of sets of photos and of whole albums, on held-out families."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any

import numpy as np
from scipy.optimize import minimize

from edge_runtime.album.family.evidence import Evidence
from edge_runtime.album.family.pairs import PairFeatures
from edge_runtime.album.store.records import KinshipFaces
from edge_runtime.arrays import Floats, unit
from edge_runtime.faces.ages import RANGE_QUANTILES, age_quantiles
from edge_runtime.faces.kinship import POOLED_PHOTOS, Resemblance
from edge_runtime.inference.calibration import KinshipCalibration, TreeWeights
from export.calibration import fit_curve
from export.subject import Answers
from training.data.datasets import Relation, Sample

PARENTAL = ("fs", "fd", "ms", "md")
ALBUM_FAMILIES = (3, 6, 12)  # in each of the albums that the tree's weights are fitted on
ENOUGH = 50  # pairs


def fit_kinship(
    answers: Answers,
    samples: Sequence[Sample],
    relations: Sequence[Relation],
    fitted: Mapping[str, Any],
    lookalike_margin: float,
) -> dict[str, Any]:
    """Fit the curve for several photos, the bias within one photo, and the weights of the tree.

    Few look-alike strangers have several photos. So that curve is fitted on any strangers, and then moved by
    `lookalike_margin`: the cosine by which look-alikes moved the curve for one photo.
    """
    faces = defaultdict(list)
    for place, sample in enumerate(samples):
        if sample.family and sample.person:
            faces[sample.person].append(place)
    vectors, rng, people = unit(answers["kinship"]), np.random.default_rng(0), list(faces)
    families = np.array([samples[faces[person][0]].family for person in people])
    pictures = np.unique([str(sample.picture) for sample in samples], return_inverse=True)[1]
    related, parental = (
        _matrix(people, [r for r in relations if not kinds or r.kind in kinds]) for kinds in ((), PARENTAL)
    )
    found: dict[str, Any] = {"same_photo_bias": _same_photo_bias(vectors, pictures, faces, families)}

    def sightings(chosen: Sequence[Sequence[int]]) -> KinshipFaces:
        places, owners = np.concatenate(chosen), np.repeat(np.arange(len(chosen)), [len(each) for each in chosen])
        low, ages, high = np.array([age_quantiles(answers["age"][place], RANGE_QUANTILES) for place in places]).T
        return KinshipFaces(
            owners, pictures[places], vectors[places], np.ones(len(ages)), ages, high - low, ages * np.nan
        )

    many = np.array([len(faces[person]) >= POOLED_PHOTOS for person in people])
    some = sightings([rng.permutation(faces[person])[:POOLED_PHOTOS].tolist() for person in people])
    cosines = Resemblance.of(some.vectors, some.qualities, some.owners, some.photos, found["same_photo_bias"]).cosines
    usable = np.outer(many, many) & (related | (families[:, None] != families))
    if (usable & related).sum() >= ENOUGH and (usable & ~related).any():
        slope, threshold = fit_curve(cosines[usable], related[usable])
        found |= {"pooled_slope": slope, "pooled_threshold": threshold + lookalike_margin}
    else:
        found |= {"pooled_slope": fitted["related_slope"], "pooled_threshold": fitted["related_threshold"]}
    if parental.sum() < ENOUGH:
        return found

    curves = KinshipCalibration(fitted["related_slope"], fitted["related_threshold"], **found)
    choices = []
    for size in ALBUM_FAMILIES:
        names = rng.permutation(np.unique(families))
        for start in range(0, len(names), size):
            members = np.flatnonzero(np.isin(families, names[start : start + size]))
            own = [faces[people[member]] for member in members]
            maleness = np.array([answers["gender"][each].mean() > 0 for each in own], float)
            circle = PairFeatures.of(sightings(own), [None] * len(own), maleness, found["same_photo_bias"])
            evidence = dict(Evidence(circle, curves).for_parents())
            features = np.stack([evidence[weight.name] for weight in fields(TreeWeights)], axis=-1)
            truth = parental[np.ix_(members, members)] & (circle.gaps > 0)
            choices += [(features[gender], truth[gender]) for gender in (maleness > 0, maleness == 0)]
    return found | {"tree_weights": _fit_choices(choices)}


def _same_photo_bias(
    vectors: Floats, pictures: np.ndarray, faces: Mapping[str, list[int]], families: np.ndarray
) -> float:
    """How much more alike the same two people are within one picture than across two."""
    differences, lists = [], list(faces.values())
    for first, second in np.argwhere(np.triu(families[:, None] == families, 1)):
        cosines = vectors[lists[first]] @ vectors[lists[second]].T
        together = pictures[lists[first]][:, None] == pictures[lists[second]]
        if together.any() and not together.all():
            differences.append(cosines[together].mean() - cosines[~together].mean())
    return max(float(np.mean(differences)), 0) if differences else 0


def _matrix(people: list[str], relations: Sequence[Relation]) -> np.ndarray:
    places, matrix = {person: place for place, person in enumerate(people)}, np.zeros((len(people),) * 2, bool)
    for first, second, _ in relations:
        if first in places and second in places:
            matrix[places[first], places[second]] = matrix[places[second], places[first]] = True
    return matrix


def _fit_choices(choices: list[tuple[Floats, np.ndarray]]) -> Floats:
    """Conditional logit: each child (a column) picks its parent among the rows, or no one, who scores 0."""

    def cost(weights: Floats) -> float:
        total = 0.0
        for features, truth in choices:
            odds = np.exp((features @ weights).clip(-40, 40))
            picked = np.where(truth.any(axis=0), (odds * truth).sum(axis=0), 1)
            total -= np.log(picked / (1 + odds.sum(axis=0))).sum()
        return float(total + weights @ weights)

    weights: Floats = minimize(cost, np.zeros(choices[0][0].shape[-1])).x
    return weights
