"""The papers' classic methods, beside their published figures and our default model."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import testsets
from benchmarks.accuracy.age import adience_groups, age_errors
from benchmarks.accuracy.identity import THRESHOLDS
from benchmarks.accuracy.kinship import by_relation_and_fold
from benchmarks.classic import ages, bif, cnn, colour, dropout_svm, hough, hybrid, nrml
from benchmarks.classic.protocols import Faces, kinship_folds, leave_one_person_out, train_and_test
from benchmarks.describing import Contestants, estimated_ages
from benchmarks.results import Rows, load
from edge_runtime import FaceAnalyzer
from edge_runtime.arrays import Floats
from edge_runtime.device.samples import PORTRAIT
from edge_runtime.device.timing import interleaved
from training.data.datasets import utkface_split

SVM_FACES = 5000  # of UTKFace's training faces. The networks get them all.
MULTI_VIEW, COLOUR = "Multi-view NRML", "Colour alone"
LOPO = "FG-NET age MAE, leave one person out"


class Line(NamedTuple):
    method: str
    code: str
    measure: str
    paper: str
    figure: float
    one_face: Callable[[], object]


def measure_kinship(root: Path) -> Rows:
    return _rows(list(_kinship(root)), {})


def measure_ages(root: Path, contestants: Contestants) -> Rows:
    train, test = utkface_split(root)
    train = [train[place] for place in np.random.default_rng(0).permutation(len(train))]
    everyone, some, utk, fgnet, adience = (
        Faces(samples, contestants)
        for samples in (train, train[:SVM_FACES], test, testsets.fgnet(root), testsets.adience(root))
    )
    lines = [*_wrinkles(some, utk, fgnet), *_lifetimes(fgnet), *_groups(everyone, some, utk, adience)]
    ours: dict[str, object] = {}
    for name, faces in (("UTKFace", utk), ("FG-NET", fgnet)):
        guesses = contestants.describe([sample.path for sample in faces.samples])["default"]
        ours[f"{name} decade, %"] = round(_decades(estimated_ages(guesses), faces), 2)
    return _rows(lines, ours)


def _rows(lines: list[Line], ours: dict[str, object]) -> Rows:
    ours, analyzer = ours | {str(row["measure"]): row["default"] for row in load("accuracy")}, FaceAnalyzer()
    jobs = {line.method: line.one_face for line in lines}
    with threadpool_limits(1):
        ms = interleaved(
            jobs | {"ours": partial(analyzer.describe, np.asarray(analyzer.analyze(PORTRAIT)[0].crop))}, rounds=30
        )
    return [
        {
            **{"method": f"[{line.method}](../benchmarks/classic/{line.code}.py)", "measure": line.measure},
            **{"paper": line.paper, "here": round(line.figure, 2), "our int8 model": ours.get(line.measure, "")},
            **{"ms a face": round(ms[line.method], 1), "ours, ms": round(ms["ours"], 1)},
        }
        for line in lines
    ]


def _wrinkles(train: Faces, utk: Faces, fgnet: Faces) -> Iterator[Line]:
    name = "Hybrid filter, by group"
    (trial,) = train_and_test(hybrid.GROUP, train, train.column("age"), utk)
    yield Line(name, "hybrid", "UTKFace decade, %", "", _decades(trial.answers, utk), trial.one_face)
    trial = leave_one_person_out(hybrid.GROUP, fgnet)
    yield Line(name, "hybrid", "FG-NET decade, %", "98.4*", _decades(trial.answers, fgnet), trial.one_face)
    for name, method in (
        ("Hybrid filter, single-level", hybrid.SINGLE),
        ("Hybrid filter, hierarchical", hybrid.HIERARCHICAL),
    ):
        trial = leave_one_person_out(method, fgnet)
        yield Line(name, "hybrid", LOPO, "", _error(trial.answers, fgnet), trial.one_face)
    (trial,), name = train_and_test(hough.METHOD, train, train.column("age"), utk), "Hough wrinkle lines"
    yield Line(name, "hough", "UTKFace decade, %", "27*", _decades(trial.answers, utk), trial.one_face)
    yield Line(name, "hough", "UTKFace age MAE, years", "", _error(trial.answers, utk), trial.one_face)


def _lifetimes(fgnet: Faces) -> Iterator[Line]:
    for name, code, method, paper in (
        ("BIF with SVR", "bif", bif.METHOD, "4.77"),
        ("AGES with LDA", "ages", ages.METHOD, "6.22"),
    ):
        trial = leave_one_person_out(method, fgnet)
        yield Line(name, code, LOPO, paper, _error(trial.answers, fgnet), trial.one_face)


def _groups(everyone: Faces, some: Faces, utk: Faces, adience: Faces) -> Iterator[Line]:
    def labels(faces: Faces) -> Floats:
        return np.column_stack([adience_groups(faces.column("age")), faces.column("male")])

    def figures(on_adience: Floats, on_utk: Floats) -> dict[str, float]:
        apart = abs(on_adience - labels(adience))
        shares = (apart[:, 0] == 0, apart[:, 0] <= 1, apart[:, 1] == 0, on_utk[:, 1] == utk.column("male"))
        measures = ("Adience age group, exact", "Adience age group, one off", "Adience gender", "UTKFace gender")
        return {f"{measure}, %": 100 * share.mean() for measure, share in zip(measures, shares, strict=True)}

    by_age, by_gender = (train_and_test(dropout_svm.METHOD, some, column, adience, utk) for column in labels(some).T)
    answers = (np.column_stack([age.answers, gender.answers]) for age, gender in zip(by_age, by_gender, strict=True))
    for (measure, figure), paper in zip(figures(*answers).items(), ("45.1*", "", "88.4*", ""), strict=True):
        yield Line("LBP with a dropout SVM", "dropout_svm", measure, paper, figure, by_age[0].one_face)
    for name, method, papers in (
        ("Levi-Hassner", cnn.LEVI_HASSNER, ("", "84.7*", "86.8*", "")),
        ("LMTCNN", cnn.LMTCNN, [""] * 4),
    ):
        trials = train_and_test(method, everyone, labels(everyone), adience, utk)
        for (measure, figure), paper in zip(figures(*(each.answers for each in trials)).items(), papers, strict=True):
            yield Line(name, "cnn", measure, paper, figure, trials[0].one_face)


def _kinship(root: Path) -> Iterator[Line]:
    methods = {"NRML on LBP": nrml.LBP, "NRML on HOG": nrml.HOG, MULTI_VIEW: nrml.MULTI_VIEW, COLOUR: colour.METHOD}
    for title, published in (("KinFaceW-I", "69.9"), ("KinFaceW-II", "76.5")):
        pairs = testsets.kinface(root / title)
        for name, method in methods.items():
            likeness, job = kinship_folds(method, pairs)
            yield Line(
                name,
                "colour" if name == COLOUR else "nrml",
                f"{title}, %",
                "",
                100 * by_relation_and_fold(pairs, likeness),
                job,
            )
            if name == MULTI_VIEW:
                yield Line(
                    name,
                    "nrml",
                    f"{title}, each test fold at its best threshold, %",
                    published,
                    _at_best(pairs, likeness),
                    job,
                )
    fiw = testsets.fiw(root)
    fiw = replace(fiw, kinds=fiw.folds, folds=np.arange(len(fiw.folds)) % 5)  # as one relation
    yield Line(
        COLOUR, "colour", "FIW, %", "", 100 * by_relation_and_fold(fiw, kinship_folds(colour.METHOD, fiw).answers), job
    )


def _at_best(pairs: testsets.PairList, likeness: Floats) -> float:
    right, folds = (likeness >= THRESHOLDS) == pairs.matching, set(zip(pairs.kinds, pairs.folds, strict=True))
    return float(
        100 * np.mean([right[:, (pairs.kinds == k) & (pairs.folds == n)].mean(axis=1).max() for k, n in folds])
    )


def _decades(guesses: Floats, faces: Faces) -> float:
    guessed, true = (np.minimum(each // 10, hybrid.DECADES - 1) for each in (guesses, faces.column("age")))
    return float(100 * np.mean(guessed == true))


def _error(guesses: Floats, faces: Faces) -> float:
    return float(age_errors(guesses, faces.column("age")).mean())
