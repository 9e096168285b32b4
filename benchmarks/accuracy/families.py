"""Measure the kinship review's tasks, and family trees from albums, on FIW's validation families."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.metrics import average_precision_score

from benchmarks.accuracy.trees import score_trees
from benchmarks.data import testsets
from benchmarks.data.testsets import FIW_RELATIONS, PairList, Triplet, paths_of
from benchmarks.peers.contestants import Contestants
from benchmarks.report.results import Row, Rows
from edge_runtime import Face
from edge_runtime.arrays import Floats, Indices
from edge_runtime.faces.comparing import birth_gap, child_of, compare
from edge_runtime.faces.kinship import DEGREES, POOLED_PHOTOS, Resemblance, relation_chances
from edge_runtime.inference.calibration import Calibration
from training.data import datasets
from training.data.datasets import Sample

Faces = Mapping[Path, Face]  # The face that each file shows.
Shares = dict[str, float]  # Under each task's title, a figure from 0 to 1.
Confusion = Counter[tuple[str, str]]  # The pairs of each true relation, by its code, that were given each name.


def measure(root: Path, contestants: Contestants, scratch: Path) -> dict[str, Rows]:
    """Return the results `families` and `confusion`. `contestants` holds one model of ours."""
    ((model, spec),) = contestants.ours.items()
    data = datasets.fiw(root, "val")
    pairs = testsets.fiw(root)
    predictions = contestants.describe(paths_of(data.samples), aligned=True)[model]
    faces = {
        sample.path: replace(face, picture=sample.photo)
        for sample, face in zip(data.samples, predictions, strict=True)
        if face
    }
    confusion, by_age_and_gender = _name_relations(pairs, faces, spec.calibration)
    shares = _score_pooled_pairs(pairs, faces, spec.calibration)
    shares |= _score_triplets(testsets.fiw_triplets(root), faces, spec.calibration)
    shares["which of the 11 relations"] = _share_right(confusion)
    shares["by age and gender alone"] = _share_right(by_age_and_gender)
    shares |= _score_search(data.samples, faces, spec.calibration)
    shares |= score_trees(data, faces, spec, scratch)
    return {
        "families": [{"task": task, "%": round(100 * float(share), 1)} for task, share in shares.items()],
        "confusion": [_confusion_row(confusion, kind) for kind in FIW_RELATIONS],
    }


def _score_pooled_pairs(pairs: PairList, faces: Faces, calibration: Calibration) -> Shares:
    """Verify each pair from its listed photos and up to four more of each person. No picture is on both sides."""
    rng = np.random.default_rng(0)
    by_person = defaultdict(list)
    for path, face in faces.items():
        by_person[path.parent].append(face)

    def pool(path: Path, other_side: list[Face]) -> list[Face]:
        used = {face.picture for face in (faces[path], *other_side)}
        spare = [face for face in by_person[path.parent] if face.picture not in used]
        drawn = rng.permutation(len(spare))[: POOLED_PHOTOS - 1]
        return [faces[path]] + [spare[place] for place in drawn]

    chances = np.zeros(len(pairs.places))
    has_full_pools = np.full(len(pairs.places), False)
    for number, (first, second) in enumerate(np.array(pairs.paths)[pairs.places]):
        one = pool(first, [faces[second]])
        other = pool(second, one)
        chances[number] = compare(one, other, calibration).related
        has_full_pools[number] = len(one) == len(other) == POOLED_PHOTOS
    right = (chances > 0.5) == pairs.matching
    return {
        "related, up to five photos a person": right.mean(),
        f"related, the {has_full_pools.sum()} pairs with five photos each": right[has_full_pools].mean(),
        "mean confidence, up to five photos": _mean_confidence(chances),
    }


def _score_triplets(triplets: Sequence[Triplet], faces: Faces, calibration: Calibration) -> Shares:
    """Verify each child against both parents, and against each alone."""
    by_both, by_father, by_mother = np.zeros((3, len(triplets)))
    for number, triplet in enumerate(triplets):
        child = faces[triplet.child]
        by_both[number] = child_of(child, faces[triplet.father], faces[triplet.mother], calibration)
        by_father[number] = compare(child, faces[triplet.father], calibration).related
        by_mother[number] = compare(child, faces[triplet.mother], calibration).related
    matching = np.array([triplet.matching for triplet in triplets])
    return {
        "child of these two": np.mean((by_both > 0.5) == matching),
        "its mean confidence": _mean_confidence(by_both),
        "by the father alone": np.mean((by_father > 0.5) == matching),
        "by the mother alone": np.mean((by_mother > 0.5) == matching),
    }


def _mean_confidence(chances: Floats) -> float:
    return float(np.maximum(chances, 1 - chances).mean())


def _name_relations(pairs: PairList, faces: Faces, calibration: Calibration) -> tuple[Confusion, Confusion]:
    """Name the relation of each pair of relatives: as `compare` does, and from their ages and genders alone."""
    by_compare = Confusion()
    by_age_and_gender = Confusion()
    no_resemblance = dict.fromkeys(DEGREES, 0)
    for places, kind in zip(pairs.places[pairs.matching], pairs.kinds[pairs.matching], strict=True):
        one, other = (faces[pairs.paths[place]] for place in places)
        by_compare[kind, compare(one, other, calibration).relation] += 1
        gap, deviation = birth_gap([one], [other])
        chances = relation_chances(gap, deviation, (one.maleness, other.maleness), no_resemblance)
        by_age_and_gender[kind, max(chances, key=chances.__getitem__)] += 1
    return by_compare, by_age_and_gender


def _share_right(confusion: Confusion) -> float:
    return sum(confusion[kind, name] for kind, name in FIW_RELATIONS.items()) / confusion.total()


def _confusion_row(confusion: Confusion, true_kind: str) -> Row:
    row: Row = {"true": f"{true_kind}: {FIW_RELATIONS[true_kind]}"}
    return row | {kind: confusion[true_kind, name] for kind, name in FIW_RELATIONS.items()}


def _score_search(samples: Sequence[Sample], faces: Faces, calibration: Calibration) -> Shares:
    """Seek each person's family and relatives, by the kinship output and then by the identity output."""
    by_person = defaultdict(list)
    for sample in samples:
        by_person[sample.family, sample.person].append(faces[sample.path])
    _, family_of = np.unique([str(family) for family, _ in by_person], return_inverse=True)
    people = list(by_person.values())
    people_by_identity = [[replace(face, kinship=face.identity) for face in person] for person in people]

    shares = _search(Resemblance.between(people, calibration.same_photo_bias), family_of)
    by_identity = _search(Resemblance.between(people_by_identity, 0), family_of)
    return shares | {f"{task} by identity cosine": share for task, share in by_identity.items()}


def _search(resemblance: Resemblance, family_of: Indices) -> Shares:
    """Rank the families, and the other people, for each person. `family_of` numbers each person's family."""
    families = [np.flatnonzero(family_of == family).tolist() for family in np.unique(family_of)]
    ranks = []
    precisions = []
    for person, family in enumerate(family_of):
        gallery = [[member for member in members if member != person] for members in families]
        scores = resemblance.to_families(person, gallery)
        ranks.append(1 + (scores > scores[family]).sum())
        others = np.arange(len(family_of)) != person
        precisions.append(average_precision_score(family_of[others] == family, resemblance.cosines[person, others]))
    return {
        "family, rank-1": float(np.mean(np.array(ranks) == 1)),
        "family, rank-5": float(np.mean(np.array(ranks) <= 5)),
        "relatives, mAP": float(np.mean(precisions)),
    }
