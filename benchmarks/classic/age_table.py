"""Judge the classic methods for age and gender, each by the measures of its paper."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.accuracy.age import LEAVE_ONE_PERSON_OUT, adience_figures
from benchmarks.accuracy.metrics import age_errors
from benchmarks.classic import ages, bif, cnn, dropout_svm, hough, hybrid
from benchmarks.classic.protocols import FaceSet, Trial, leave_one_person_out, train_and_test
from benchmarks.classic.table import Score, table
from benchmarks.data import testsets
from benchmarks.data.testsets import adience_groups, males_of, paths_of
from benchmarks.peers.contestants import Contestants, estimated_ages
from benchmarks.report.results import Rows
from edge_runtime.arrays import Floats
from edge_runtime.inference.tiers import DEFAULT_TIER
from training.data.datasets import utkface_split

SVM_FACES = 5000  # Of UTKFace's training faces, since more make the SVMs too slow. The networks get them all.
UTKFACE_DECADE = "UTKFace decade, %"
FGNET_DECADE = "FG-NET decade, %"

HYBRID_BY_GROUP = "Hybrid filter, by group"
HOUGH = "Hough wrinkle lines"
BIF = "BIF with SVR"
AGES = "AGES with LDA"
DROPOUT_SVM = "LBP with a dropout SVM"
LEVI_HASSNER = "Levi-Hassner"
# An asterisk marks a figure from other data or another protocol.
PUBLISHED = {
    (HYBRID_BY_GROUP, FGNET_DECADE): "98.4*",
    (HOUGH, UTKFACE_DECADE): "27*",
    (BIF, LEAVE_ONE_PERSON_OUT): "4.77",
    (AGES, LEAVE_ONE_PERSON_OUT): "6.22",
    (DROPOUT_SVM, "Adience age group, exact, %"): "45.1*",
    (DROPOUT_SVM, "Adience gender, %"): "88.4*",
    (LEVI_HASSNER, "Adience age group, one off, %"): "84.7*",
    (LEVI_HASSNER, "Adience gender, %"): "86.8*",
}


def measure(root: Path, contestants: Contestants) -> Rows:
    """Return a row for each method and measure. `contestants` holds our default model."""
    train, test = utkface_split(root)
    train = [train[place] for place in np.random.default_rng(0).permutation(len(train))]
    network_train = FaceSet.find(train, contestants)
    svm_train = FaceSet.find(train[:SVM_FACES], contestants)
    utkface = FaceSet.find(test, contestants)
    fgnet = FaceSet.find(testsets.fgnet(root), contestants)
    adience = FaceSet.find(testsets.adience(root), contestants)

    scores = list(_hybrid_filter(svm_train, utkface, fgnet))
    scores += _hough_lines(svm_train, utkface)
    scores += _fgnet_methods(fgnet)
    scores += _dropout_svm(svm_train, adience, utkface)
    scores += _networks(network_train, adience, utkface)

    ours = {}
    for name, faces in {UTKFACE_DECADE: utkface, FGNET_DECADE: fgnet}.items():
        predictions = contestants.describe(paths_of(faces.samples))[DEFAULT_TIER]
        ours[name] = round(_decade_accuracy(estimated_ages(predictions), faces), 2)
    return table(scores, PUBLISHED, ours)


def _hybrid_filter(train: FaceSet, utkface: FaceSet, fgnet: FaceSet) -> Iterator[Score]:
    (trial,) = train_and_test(hybrid.GROUP, train, train.ages, utkface)
    yield Score(HYBRID_BY_GROUP, hybrid, UTKFACE_DECADE, _decade_accuracy(trial.answers, utkface), trial.one_face)
    trial = leave_one_person_out(hybrid.GROUP, fgnet)
    yield Score(HYBRID_BY_GROUP, hybrid, FGNET_DECADE, _decade_accuracy(trial.answers, fgnet), trial.one_face)
    for levels, method in {"single-level": hybrid.SINGLE, "hierarchical": hybrid.HIERARCHICAL}.items():
        trial = leave_one_person_out(method, fgnet)
        yield Score(f"Hybrid filter, {levels}", hybrid, LEAVE_ONE_PERSON_OUT, _mae(trial, fgnet), trial.one_face)


def _hough_lines(train: FaceSet, utkface: FaceSet) -> Iterator[Score]:
    (trial,) = train_and_test(hough.METHOD, train, train.ages, utkface)
    yield Score(HOUGH, hough, UTKFACE_DECADE, _decade_accuracy(trial.answers, utkface), trial.one_face)
    yield Score(HOUGH, hough, "UTKFace age MAE, years", _mae(trial, utkface), trial.one_face)


def _fgnet_methods(fgnet: FaceSet) -> Iterator[Score]:
    for name, module in {BIF: bif, AGES: ages}.items():
        trial = leave_one_person_out(module.METHOD, fgnet)
        yield Score(name, module, LEAVE_ONE_PERSON_OUT, _mae(trial, fgnet), trial.one_face)


def _dropout_svm(train: FaceSet, adience: FaceSet, utkface: FaceSet) -> Iterator[Score]:
    """Train one SVM for the age group and another for gender. The first is the one that is timed."""
    groups, males = _group_and_gender(train).T
    (adience_ages,) = train_and_test(dropout_svm.METHOD, train, groups, adience)
    adience_genders, utkface_genders = train_and_test(dropout_svm.METHOD, train, males, adience, utkface)
    on_adience = np.column_stack([adience_ages.answers, adience_genders.answers])
    for name, figure in _figures(on_adience, adience, utkface_genders.answers, utkface).items():
        yield Score(DROPOUT_SVM, dropout_svm, name, figure, adience_ages.one_face)


def _networks(train: FaceSet, adience: FaceSet, utkface: FaceSet) -> Iterator[Score]:
    for network, method in {LEVI_HASSNER: cnn.LEVI_HASSNER, "LMTCNN": cnn.LMTCNN}.items():
        on_adience, on_utkface = train_and_test(method, train, _group_and_gender(train), adience, utkface)
        for name, figure in _figures(on_adience.answers, adience, on_utkface.answers[:, 1], utkface).items():
            yield Score(network, cnn, name, figure, on_adience.one_face)


def _group_and_gender(faces: FaceSet) -> Floats:
    """Return the number of each sample's Adience age group, and 1 for male, n x 2."""
    return np.column_stack([adience_groups(faces.ages), males_of(faces.samples)])


def _figures(on_adience: Floats, adience: FaceSet, utkface_males: Floats, utkface: FaceSet) -> dict[str, float]:
    """Return the measures in %, given the estimated groups and genders on Adience, n x 2, and genders on UTKFace."""
    groups, males = on_adience.T
    figures = adience_figures(groups, males == males_of(adience.samples), adience.samples)
    figures["UTKFace gender, %"] = float(100 * np.mean(utkface_males == males_of(utkface.samples)))
    return figures


def _decade_accuracy(estimates: Floats, faces: FaceSet) -> float:
    return float(100 * np.mean(hybrid.decade_of(estimates) == hybrid.decade_of(faces.ages)))


def _mae(trial: Trial, faces: FaceSet) -> float:
    return float(age_errors(trial.answers, faces.ages).mean())
