"""Calibrate what is asked of sets of photos and of whole albums, on held-out families."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from edge_runtime.album.family.evidence import Evidence
from edge_runtime.album.family.pairs import PairFeatures
from edge_runtime.album.records import Relation as Link
from edge_runtime.album.store.records import KinshipFaces
from edge_runtime.arrays import Floats, Indices, unit
from edge_runtime.faces.ages import RANGE_QUANTILES, age_quantiles
from edge_runtime.faces.kinship import POOLED_PHOTOS, Resemblance
from edge_runtime.inference.calibration import KinshipCalibration, TreeWeights
from export.calibration import Curve, fit_curve
from export.subject import MIN_HELD_OUT, Answers
from training.data.datasets import Relation, Sample

PARENT_AND_CHILD = ("fs", "fd", "ms", "md")  # FIW's names: a father or a mother, and a son or a daughter.
SIBLINGS = ("bb", "ss", "sibs")
# In the albums, the user has confirmed these shares of the true links. With none, what a confirmed link says of the
# links around it could not be learnt.
CONFIRMED_SHARES = (0, 0.4)
FAMILIES_PER_ALBUM = (3, 6, 12)  # The tree's weights are fitted on albums of each of these sizes.
MAX_LOG_ODDS = 40  # This keeps the odds finite while the weights are far from fitted.


class ParentChoice(NamedTuple):
    """The candidates of one gender in an album, among whom each of its people has a parent or none."""

    evidence: Floats  # candidates x children x kinds of evidence
    is_parent: NDArray[np.bool_]  # candidates x children


def fit_kinship(
    answers: Answers, samples: Sequence[Sample], relations: Sequence[Relation], related: Curve, lookalike_margin: float
) -> dict[str, Any]:
    """Fit the curve for several photos, the bias within one photo, and the weights of the tree.

    `related` is the curve for one photo. Few look-alike strangers have several photos, so that curve is fitted on any
    strangers, and then moved by `lookalike_margin`: the cosine by which look-alikes moved the curve for one photo.
    """
    families = HeldOutFamilies(answers, samples)
    rng = np.random.default_rng(0)
    same_photo_bias = families.same_photo_bias()
    pooled = families.pooled_curve(relations, same_photo_bias, rng)
    pooled = Curve(pooled.slope, pooled.midpoint + lookalike_margin) if pooled else related
    fitted: dict[str, Any] = {
        "same_photo_bias": same_photo_bias,
        "pooled_slope": pooled.slope,
        "pooled_threshold": pooled.midpoint,
    }
    parent_and_child = families.matrix(relation for relation in relations if relation.kind in PARENT_AND_CHILD)
    if parent_and_child.sum() >= MIN_HELD_OUT:
        curves = KinshipCalibration(related.slope, related.midpoint, **fitted)
        fitted["tree_weights"] = _fit_conditional_logit(list(families.parent_choices(relations, curves, rng)))
    return fitted


class HeldOutFamilies:
    """The held-out people who have a family, with the network's answers for their faces."""

    def __init__(self, answers: Answers, samples: Sequence[Sample]) -> None:
        faces = defaultdict(list)
        for place, sample in enumerate(samples):
            if sample.family and sample.person:
                faces[sample.person].append(place)
        self._answers = answers
        self._vectors = unit(answers["kinship"])
        self._pictures = np.unique_inverse([str(sample.picture) for sample in samples]).inverse_indices
        self._people = list(faces)
        self._faces = list(faces.values())  # For each person, places in `samples`.
        self._families = np.array([samples[own[0]].family for own in self._faces])

    def matrix(self, relations: Iterable[Relation]) -> NDArray[np.bool_]:
        """Return whether each two people have one of these relations, people x people."""
        places = {person: place for place, person in enumerate(self._people)}
        matrix = np.zeros((len(places), len(places)), bool)
        for relation in relations:
            if relation.first in places and relation.second in places:
                matrix[places[relation.first], places[relation.second]] = True
        return matrix | matrix.T

    def same_photo_bias(self) -> float:
        """Return how much higher the cosine of the same two people is within one picture than across two."""
        differences = []
        for first, second in np.argwhere(np.triu(self._families[:, None] == self._families, 1)):
            own, others = self._faces[first], self._faces[second]
            cosines = self._vectors[own] @ self._vectors[others].T
            together = self._pictures[own][:, None] == self._pictures[others]
            if together.any() and not together.all():
                differences.append(cosines[together].mean() - cosines[~together].mean())
        return max(float(np.mean(differences)), 0) if differences else 0

    def pooled_curve(self, relations: Iterable[Relation], bias: float, rng: np.random.Generator) -> Curve | None:
        """Fit the chance of being related to the mean of several photos each. Return None if too few have enough."""
        chosen = self._kinship_faces([rng.permutation(own)[:POOLED_PHOTOS].tolist() for own in self._faces])
        cosines = Resemblance.of(chosen.vectors, chosen.qualities, chosen.owners, chosen.photos, bias).cosines
        has_enough = np.array([len(own) >= POOLED_PHOTOS for own in self._faces])
        related = self.matrix(relations)
        strangers = self._families[:, None] != self._families
        usable = np.outer(has_enough, has_enough) & (related | strangers)
        if (usable & related).sum() < MIN_HELD_OUT or not (usable & ~related).any():
            return None
        return fit_curve(cosines[usable], related[usable])

    def parent_choices(
        self, relations: Sequence[Relation], curves: KinshipCalibration, rng: np.random.Generator
    ) -> Iterator[ParentChoice]:
        """Deal the families into albums, and yield each album's choice of fathers and its choice of mothers.

        Each album comes once for each of `CONFIRMED_SHARES`.
        """
        parent_and_child = self.matrix(relation for relation in relations if relation.kind in PARENT_AND_CHILD)
        siblings = np.triu(self.matrix(relation for relation in relations if relation.kind in SIBLINGS))
        for members in self._albums(rng):
            faces = [self._faces[member] for member in members]
            is_male = np.array([self._answers["gender"][own].mean() > 0 for own in faces])
            births = [None] * len(members)
            pairs = PairFeatures.of(self._kinship_faces(faces), births, is_male * 1.0, curves.same_photo_bias)
            # The labels do not say which of the two is the parent, so it is the one who looks older.
            is_parent = parent_and_child[np.ix_(members, members)] & (pairs.gaps > 0)
            links = [
                Link(first, kind, second)
                for kind, holds in (("parent", is_parent), ("sibling", siblings[np.ix_(members, members)]))
                for first, second in np.argwhere(holds).tolist()
            ]
            for share in CONFIRMED_SHARES:
                evidence = Evidence(pairs, curves, [link for link in links if rng.random() < share])
                named = dict(evidence.for_parents())
                stacked = np.stack([named[weight.name] for weight in fields(TreeWeights)], axis=-1)
                for candidates in (is_male, ~is_male):
                    still_open = np.ix_(candidates, ~evidence.confirmed["parent"][candidates].any(axis=0))
                    yield ParentChoice(stacked[still_open], is_parent[still_open])

    def _albums(self, rng: np.random.Generator) -> Iterator[Indices]:
        """Yield the people of each album. Every family is in one album of each size."""
        for size in FAMILIES_PER_ALBUM:
            names = rng.permutation(np.unique(self._families))
            for start in range(0, len(names), size):
                yield np.flatnonzero(np.isin(self._families, names[start : start + size]))

    def _kinship_faces(self, faces: Sequence[Sequence[int]]) -> KinshipFaces:
        """Return these faces of each person as a library would hold them, with no dates."""
        places = np.concatenate(faces)
        owners = np.repeat(np.arange(len(faces)), [len(own) for own in faces])
        low, ages, high = np.array([age_quantiles(row, RANGE_QUANTILES) for row in self._answers["age"][places]]).T
        qualities = np.ones(len(places))
        years = np.full(len(places), np.nan)
        return KinshipFaces(owners, self._pictures[places], self._vectors[places], qualities, ages, high - low, years)


def _fit_conditional_logit(choices: list[ParentChoice]) -> Floats:
    """Return the weights under which each child most likely picks its true parent. To pick no one scores 0."""

    def cost(weights: Floats) -> float:
        log_likelihood = 0.0
        for evidence, is_parent in choices:
            odds = np.exp((evidence @ weights).clip(-MAX_LOG_ODDS, MAX_LOG_ODDS))
            odds_of_truth = np.where(is_parent.any(axis=0), (odds * is_parent).sum(axis=0), 1)
            log_likelihood += np.log(odds_of_truth / (1 + odds.sum(axis=0))).sum()
        return float(weights @ weights - log_likelihood)

    weights: Floats = minimize(cost, np.zeros(len(fields(TreeWeights)))).x
    return weights
