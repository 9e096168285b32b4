"""Short training runs that differ in one thing, judged on the held-out tenth of the training data."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.savchenko import SIZE, Savchenko
from benchmarks.timing import interleaved
from edge_runtime.faces.ages import median_ages
from edge_runtime.faces.align import CROP_SIZE
from edge_runtime.inference.model import Model
from export.convert import int8_file
from training.augment import Augmenter
from training.crops import load_corpus
from training.distil import distil
from training.pairs import same_person_pairs
from training.predict import predict
from training.recipe import Run, Schedule
from training.train import branched, mentors
from training.tune import tune

# The scales that the branch reads, the trunk's share of the rate, and the weights of the losses.
ABLATIONS: Mapping[str, tuple[int, float, dict[str, float]]] = {
    "heads on the frozen embedding": (1, 0, {}),
    "a branch off the frozen trunk's end": (2, 0, {}),
    "a branch off its end and its middle": (3, 0, {}),
    "that, with the trunk tuned too": (3, 0.1, {}),
    "tuned, label distribution alone": (3, 0.1, {"ordinal": 0}),
    "tuned, ordinal loss alone": (3, 0.1, {"age": 0}),
    "tuned, with group-aware pairs": (3, 0.1, {"groups": 2}),
    "tuned, with group-aware and hard pairs": (3, 0.1, {"groups": 2, "hard_pairs": 1}),
}
# The crop, the size, the cost and the branch's width: three of the default tier's speed, and three of the fast tier's.
SHAPES = [(112, 112, 0.61, 128), (96, 96, 0.85, 128), (112, 96, 0.82, 128)]
SHAPES += [(112, 112, 0.28, 64), (96, 96, 0.4, 64), (96, 80, 0.58, 64)]
SHAPE_STEPS = 600


def ablate(run: Run, title: str) -> dict[str, object]:
    scales, trunk, weights = ABLATIONS[title]
    schedule = Schedule(1000, 192, 2e-2, trunk, {"age": 1, "ordinal": 1, "groups": 0, "hard_pairs": 0} | weights)
    variant = _variant(run, f"ablation-{list(ABLATIONS).index(title)}", scales=scales, schedules={"tune": schedule})
    corpus, rng = load_corpus(run), np.random.default_rng(0)
    augment = Augmenter(corpus.train)
    tune(network := branched(run.teachers[0], augment, variant), corpus, augment, variant)
    crops = [crop for crop in corpus.held_out if crop.sample.age is not None]
    pixels = [augment(crop, rng) if place % 2 else crop.pixels for place, crop in enumerate(crops)]
    found, (ages, males) = predict(network, pixels), np.array([(c.sample.age, c.sample.male) for c in crops]).T
    return {
        "training": title,
        "age MAE, years": round(float(np.abs(median_ages(found["age"]) - ages).mean()), 2),
        "gender, %": round(100 * float(np.mean((found["gender"][:, 0] > 0) == males)), 1),
    }


def try_shape(run: Run, shape: tuple[int, int, float, int], savchenko: Path) -> dict[str, object]:
    corpus, fields = load_corpus(run), dict(zip(("crop", "size", "cost", "branch"), shape, strict=True))
    schedules = {"distil": replace(run.recipe.stage("distil"), steps=SHAPE_STEPS)}
    variant, augment = (
        _variant(run, f"shape-{SHAPES.index(shape)}", schedules=schedules, **fields),
        Augmenter(corpus.train),
    )
    student, file = distil(mentors(corpus, augment, run), augment, variant), variant.folder.with_suffix(".tflite")
    file.write_bytes(int8_file(student, CROP_SIZE, augment.unlabelled(np.random.default_rng(0), 4)))
    ours = partial(Model(file), np.zeros((CROP_SIZE, CROP_SIZE, 3), np.int8))
    peer = partial(Savchenko(savchenko).model, np.zeros((SIZE, SIZE, 3), np.float32))
    times, crops = (
        interleaved({"ours": ours, "peer": peer}, rounds=100),
        [c for c in corpus.held_out if c.sample.person],
    )
    identities = predict(student, [crop.pixels for crop in crops])["identity"]
    return fields | {
        "ms": round(times["ours"], 2),
        "times as fast as Savchenko's": round(times["peer"] / times["ours"], 1),
        "same-person AUC, %": round(100 * same_person_pairs([crop.sample for crop in crops]).auc(identities), 2),
    }


def _variant(run: Run, name: str, **changes: Any) -> Run:
    return replace(run, folder=run.folder / name, recipe=replace(run.recipe, **changes))
