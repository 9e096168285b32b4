"""Measure the cases that look most like the right answer and are not: strangers who look alike, and siblings.

A "look" is one of FairFace's groups. It only chooses hard pairs of strangers, and no model of ours predicts it.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchmarks.data import testsets
from benchmarks.data.testsets import PairList, ages_of, paths_of, people_of
from benchmarks.peers import savchenko
from benchmarks.peers.contestants import Contestants, Predictions, vectors
from benchmarks.report.scorecard import Scorecard
from edge_runtime.arrays import Floats, Indices, Mask
from training.data import datasets
from training.data.datasets import Sample
from training.data.lookalikes import cohorts, looks_of_families, pairs_within
from training.data.pairs import Pairs, pair_cosines

OLDEST_CHILD = 12  # Years. Children resemble each other more than adults do, so they are reported apart.
SIBLINGS = ("bb", "ss", "sibs")  # FIW's codes.
MIN_FAMILIES = 4  # A look with fewer families has too few strangers to measure.
STRANGERS_EACH = 10  # This many look-alike pairs are drawn for each pair of relatives.


class PairSets(NamedTuple):
    """Holds some photos, and sets of pairs among them."""

    paths: list[Path]
    pairs: dict[str, Indices]  # Under each row's title, n x 2 places in `paths`.
    aligned: bool = False  # The photos are aligned crops already.


def strangers(root: Path, contestants: Contestants, scores: Scorecard) -> None:
    """Score the share of pairs of strangers that `compare` puts above a half."""
    for read in (_fairface_strangers, _aaf_strangers, _fgnet_strangers):
        _score_accepted(read(root), contestants, scores)


def kin_and_self(root: Path, contestants: Contestants, scores: Scorecard) -> None:
    """Score the same share for siblings, and for pairs that really are one person."""
    for sets in _kin_and_self(root):
        _score_accepted(sets, contestants, scores)


def kinship_against_identity(root: Path, contestants: Contestants, scores: Scorecard) -> None:
    """Score how well each output tells relatives from strangers who look like them, by the area under the ROC curve."""
    kinface = testsets.kinface(root, "KinFaceW-I")
    pairs = Pairs(kinface.places[kinface.matching], kinface.places[~kinface.matching])
    _score_aucs({"KinFaceW-I": pairs}, contestants.describe(kinface.paths, peer=False), scores)

    fiw = testsets.fiw(root)
    by_look = _fiw_by_look(fiw, _fiw_looks(root, fiw.paths, contestants))
    _score_aucs(by_look, contestants.describe(fiw.paths, aligned=True, peer=False), scores)


def _fairface_strangers(root: Path) -> PairSets:
    samples = datasets.fairface(root, "val").samples
    pairs = {}
    for look in sorted({str(sample.look) for sample in samples}):
        title = f"strangers: FairFace, {_readable(look)}"
        pairs[title] = pairs_within(np.flatnonzero([sample.look == look for sample in samples]))
        alike = [pairs_within(places) for cohort, places in cohorts(samples).items() if cohort.look == look]
        pairs[f"{title}, of one gender and age"] = np.concatenate(alike)
    return PairSets(paths_of(samples), pairs)


def _aaf_strangers(root: Path) -> PairSets:
    samples = [sample for sample in datasets.aaf(root).samples if sample.held_out]
    alike = [pairs_within(places) for places in cohorts(samples).values()]
    pairs = {
        "strangers: All-Age-Faces": pairs_within(np.arange(len(samples))),
        "strangers: All-Age-Faces, of one gender and age": np.concatenate(alike),
    }
    return PairSets(paths_of(samples), pairs)


def _fgnet_strangers(root: Path) -> PairSets:
    samples = testsets.fgnet(root)
    every_pair, same_person = _every_pair(samples)
    both_children = (ages_of(samples)[every_pair] <= OLDEST_CHILD).all(axis=1)
    pairs = {
        "strangers: FG-NET": every_pair[~same_person],
        f"strangers: FG-NET, children up to {OLDEST_CHILD}": every_pair[~same_person & both_children],
    }
    return PairSets(paths_of(samples), pairs)


def _kin_and_self(root: Path) -> Iterator[PairSets]:
    fiw = testsets.fiw(root)
    siblings = fiw.places[fiw.matching & np.isin(fiw.kinds, SIBLINGS)]
    yield PairSets(fiw.paths, {"siblings: FIW": siblings}, aligned=True)

    lfw = testsets.lfw(root)
    yield PairSets(lfw.paths, {"one person: LFW": lfw.places[lfw.matching]})

    samples = testsets.fgnet(root)
    every_pair, same_person = _every_pair(samples)
    yield PairSets(paths_of(samples), {"one person, at any two ages: FG-NET": every_pair[same_person]})


def _every_pair(samples: Sequence[Sample]) -> tuple[Indices, Mask]:
    """Return every pair of faces, n x 2, and whether each shows one person."""
    pairs = pairs_within(np.arange(len(samples)))
    people = people_of(samples)[pairs]
    return pairs, people[:, 0] == people[:, 1]


def _score_accepted(sets: PairSets, contestants: Contestants, scores: Scorecard) -> None:
    """Add the share of each set whose chance is above a half, which is where the cosine is above its threshold."""
    for model, predictions in contestants.describe(sets.paths, sets.aligned, peer=False).items():
        calibration = contestants.ours[model].calibration
        kinships = vectors(predictions, "kinship")
        identities = vectors(predictions, "identity")
        for title, pairs in sets.pairs.items():
            related = _share_above(pair_cosines(kinships, pairs), calibration.related_threshold)
            same_person = _share_above(pair_cosines(identities, pairs), calibration.same_person_threshold)
            scores.add("lookalikes", title, f"`related`: {model}", 100 * related)
            scores.add("lookalikes", title, f"`same_person`: {model}", 100 * same_person)


def _share_above(cosines: Floats, threshold: float) -> float:
    """Return the share of the cosines that are above the threshold. A pair with a missed face is left out."""
    return float(np.mean(cosines[~np.isnan(cosines)] > threshold))


def _score_aucs(lists: dict[str, Pairs], by_model: dict[str, Predictions], scores: Scorecard) -> None:
    for model, predictions in by_model.items():
        for output in ("kinship", "identity"):
            embeddings: Floats = np.nan_to_num(vectors(predictions, output))
            for title, pairs in lists.items():
                scores.add("kinship_gain", title, f"`{output}`: {model}", 100 * pairs.auc(embeddings))


def _fiw_looks(root: Path, paths: list[Path], contestants: Contestants) -> NDArray[Any]:
    """Return the look of each face's family. The peer judges it, so that our own models choose no stranger."""
    labelled = datasets.fairface(root, "val").samples
    by_path = {sample.path: sample for sample in datasets.fiw(root, "val").samples}
    unlabelled = [by_path[path] for path in paths]
    of_labelled = contestants.describe(paths_of(labelled), chips=True)[savchenko.NAME]
    of_unlabelled = contestants.describe(paths, aligned=True)[savchenko.NAME]
    looks = looks_of_families(labelled + unlabelled, np.nan_to_num(vectors(of_labelled + of_unlabelled)))
    return np.array([looks[str(sample.family)] for sample in unlabelled])


def _fiw_by_look(fiw: PairList, looks: NDArray[Any]) -> dict[str, Pairs]:
    """Return each look's relatives, and strangers made by swapping partners within a look and a relation."""
    rng = np.random.default_rng(0)
    families = np.array([path.parts[-3] for path in fiw.paths])  # A path ends in family/member/face.jpg.
    lists = {}
    for look in np.unique(looks):
        chosen = fiw.matching & (looks[fiw.places[:, 0]] == look)
        family_count = len(set(families[fiw.places[chosen, 0]]))
        if family_count < MIN_FAMILIES:
            continue
        by_relation = [fiw.places[chosen & (fiw.kinds == kind)] for kind in np.unique(fiw.kinds)]
        swapped = np.concatenate([_swap_partners(pairs, rng) for pairs in by_relation * STRANGERS_EACH])
        unrelated = swapped[families[swapped[:, 0]] != families[swapped[:, 1]]]
        lists[f"FIW, {_readable(look)} ({family_count} families)"] = Pairs(fiw.places[chosen], unrelated)
    return lists


def _swap_partners(pairs: Indices, rng: np.random.Generator) -> Indices:
    return np.column_stack([pairs[:, 0], rng.permutation(pairs[:, 1])])


def _readable(look: str) -> str:
    """Spell out FairFace's label Latino_Hispanic."""
    return look.replace("_", " or ")
