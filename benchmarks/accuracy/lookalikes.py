"""The cases that look most like the right answer and are not: strangers of one look, and siblings."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks import testsets
from benchmarks.accuracy.report import Report
from benchmarks.describing import PEER, Contestants, vectors
from edge_runtime.arrays import Floats, Indices
from training.data.datasets import Sample, aaf, fairface, fiw
from training.data.lookalikes import cohorts, looks_of_families, pairs_within
from training.data.pairs import Pairs, pair_cosines

OLDEST_CHILD = 12
SIBLINGS = ("bb", "ss", "sibs")
MIN_FAMILIES = 4  # A look with fewer families has too few strangers to measure.
STRANGERS_EACH = 10  # This many look-alike pairs are drawn for each pair of relatives.
QUESTIONS = {"related": "kinship", "same_person": "identity"}  # Each is answered by the cosine of an output.


def strangers(root: Path, contestants: Contestants, report: Report) -> None:
    """Report the share of pairs of strangers that `compare` puts above a half."""
    for samples, populations in _populations(root):
        for title, pairs in populations.items():
            _report_accepted(title, [sample.path for sample in samples], pairs, contestants, report)


def kin_and_self(root: Path, contestants: Contestants, report: Report) -> None:
    """Report the same share for siblings, and for pairs that really are one person."""
    listed = testsets.fiw(root)
    siblings = listed.places[listed.matching & np.isin(listed.kinds, SIBLINGS)]
    _report_accepted("siblings: FIW", listed.paths, siblings, contestants, report, aligned=True)
    listed = testsets.lfw(root)
    _report_accepted("one person: LFW", listed.paths, listed.places[listed.matching], contestants, report)
    samples = testsets.fgnet(root)
    pairs, same = _pairs_and_sameness(samples)
    _report_accepted("one person, at any two ages: FG-NET", [s.path for s in samples], pairs[same], contestants, report)


def kinship_against_identity(root: Path, contestants: Contestants, report: Report) -> None:
    """Report how well each output tells relatives from strangers who look like them."""
    listed = testsets.kinface(root / "KinFaceW-I")
    pairs = Pairs(listed.places[listed.matching], listed.places[~listed.matching])
    _report_aucs({"KinFaceW-I": pairs}, listed.paths, contestants, report)
    listed = testsets.fiw(root)
    by_look = _fiw_by_look(listed, _fiw_looks(root, listed.paths, contestants))
    _report_aucs(by_look, listed.paths, contestants, report, aligned=True)


def _populations(root: Path) -> Iterator[tuple[list[Sample], dict[str, Indices]]]:
    """Yield each set's faces, and its pairs of strangers by title."""
    samples = fairface(root, "val").samples
    populations = {}
    for look in sorted({str(sample.look) for sample in samples}):
        title = f"strangers: FairFace, {_readable(look)}"
        populations[title] = pairs_within(np.flatnonzero([sample.look == look for sample in samples]))
        alike = [pairs_within(places) for cohort, places in cohorts(samples).items() if cohort.look == look]
        populations[f"{title}, of one gender and age"] = np.concatenate(alike)
    yield samples, populations

    samples = [sample for sample in aaf(root).samples if sample.held_out]
    alike = [pairs_within(places) for places in cohorts(samples).values()]
    everyone = pairs_within(np.arange(len(samples)))
    title = "strangers: All-Age-Faces"
    yield samples, {title: everyone, f"{title}, of one gender and age": np.concatenate(alike)}

    samples = testsets.fgnet(root)
    pairs, same = _pairs_and_sameness(samples)
    children = (np.array([sample.age for sample in samples])[pairs] <= OLDEST_CHILD).all(axis=1)
    title = "strangers: FG-NET"
    yield samples, {title: pairs[~same], f"{title}, children up to {OLDEST_CHILD}": pairs[~same & children]}


def _pairs_and_sameness(samples: Sequence[Sample]) -> tuple[Indices, NDArray[np.bool_]]:
    """Return every pair of faces, and whether it shows one person."""
    pairs = pairs_within(np.arange(len(samples)))
    people = np.array([sample.person for sample in samples])[pairs]
    return pairs, people[:, 0] == people[:, 1]


def _report_accepted(
    title: str, paths: list[Path], pairs: Indices, contestants: Contestants, report: Report, aligned: bool = False
) -> None:
    """A chance is above a half where the cosine is above its threshold. A pair with a missed face is left out."""
    for model, guesses in contestants.describe(paths, aligned, peer=False).items():
        for question, output in QUESTIONS.items():
            cosines = pair_cosines(vectors(guesses, output), pairs)
            accepted = cosines[~np.isnan(cosines)] > getattr(
                contestants.ours[model].calibration, f"{question}_threshold"
            )
            report.add("lookalikes", title, f"`{question}`: {model}", 100 * accepted.mean())


def _report_aucs(
    lists: dict[str, Pairs], paths: list[Path], contestants: Contestants, report: Report, aligned: bool = False
) -> None:
    for model, guesses in contestants.describe(paths, aligned, peer=False).items():
        for output in QUESTIONS.values():
            found: Floats = np.nan_to_num(vectors(guesses, output))
            for title, pairs in lists.items():
                report.add("kinship_gain", title, f"`{output}`: {model}", 100 * pairs.auc(found))


def _fiw_looks(root: Path, paths: list[Path], contestants: Contestants) -> NDArray[Any]:
    """Return the look of each face's family. The peer judges it, so that our own models choose no stranger."""
    labelled = fairface(root, "val").samples
    by_path = {sample.path: sample for sample in fiw(root, "val").samples}
    faces = [by_path[path] for path in paths]
    guesses = contestants.describe([sample.path for sample in labelled], chips=True)[PEER]
    guesses = guesses + contestants.describe(paths, aligned=True)[PEER]
    looks = looks_of_families(labelled + faces, np.nan_to_num(vectors(guesses)))
    return np.array([looks[str(sample.family)] for sample in faces])


def _fiw_by_look(listed: testsets.PairList, looks: NDArray[Any]) -> dict[str, Pairs]:
    """Return each look's relatives, and strangers made by swapping partners within a look and a relation."""
    rng = np.random.default_rng(0)
    families = np.array([path.parts[-3] for path in listed.paths])
    lists = {}
    for look in np.unique(looks):
        chosen = listed.matching & (looks[listed.places[:, 0]] == look)
        count = len(set(families[listed.places[chosen, 0]]))
        if count >= MIN_FAMILIES:
            by_kind = [listed.places[chosen & (listed.kinds == kind)] for kind in np.unique(listed.kinds)]
            swapped = np.concatenate(
                [np.column_stack([pairs[:, 0], rng.permutation(pairs[:, 1])]) for pairs in by_kind * STRANGERS_EACH]
            )
            unrelated = swapped[families[swapped[:, 0]] != families[swapped[:, 1]]]
            lists[f"FIW, {_readable(look)} ({count} families)"] = Pairs(listed.places[chosen], unrelated)
    return lists


def _readable(look: str) -> str:
    return look.replace("_", " or ")
