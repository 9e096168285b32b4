"""Variants of the network that differ in one thing, judged on the held-out tenth of the training data."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import tf_keras as keras

from benchmarks.latency import job
from benchmarks.results import Rows
from edge_runtime.arrays import Floats, unit
from edge_runtime.device.timing import interleaved
from edge_runtime.faces.ages import median_ages
from edge_runtime.faces.align import CROP_SIZE
from export.convert import int8_file
from training.data.augment import Augmenter
from training.data.batches import LabelledBatches
from training.data.crops import load_corpus
from training.data.pairs import same_person_pairs
from training.engine.loop import Batch, Loop
from training.engine.predict import predict
from training.network.branch import add_branch, taps
from training.network.checkpoint import load_network
from training.network.prune import prune
from training.network.reshape import with_view
from training.network.trunk import read_onnx, wire, with_relu
from training.recipe import Run, Schedule
from training.stages.tune import label_losses, with_features

# The scales that the branch reads, and the weights of the losses.
ABLATIONS: Mapping[str, tuple[int, dict[str, float]]] = {
    "heads on the embedding": (1, {}),
    "a branch off the trunk's end": (2, {}),
    "a branch off its end and its middle, as shipped": (3, {}),
    "that, by label distribution alone": (3, {"ordinal": 0}),
    "that, by the ordinal loss alone": (3, {"age": 0}),
    "that, with group-aware pairs": (3, {"groups": 2}),
    "that, with group-aware and hard pairs": (3, {"groups": 2, "hard_pairs": 1}),
}
FACES, SCHEDULE = 10_000, Schedule(320, 64, 2e-2, weights={"groups": 0, "hard_pairs": 0})
# The crop, the size and the cost: the teacher, then three of each of two speeds.
SHAPES = [
    (112, 112, 1),
    (112, 112, 0.62),
    (96, 96, 0.85),
    (112, 96, 0.82),
    (112, 112, 0.28),
    (96, 96, 0.4),
    (96, 80, 0.58),
]


def ablation(run: Run) -> Rows:
    """The run's trunk is frozen, so it describes the faces once for all the variants."""
    corpus, rng, network = load_corpus(run), np.random.default_rng(0), load_network(run.network)
    augment, crops = Augmenter(corpus.train), [crop for crop in corpus.held_out if crop.sample.age is not None]
    trunk = {layer.name: layer.output for layer in network.layers} | {
        "embedding": network.get_layer("branch_embedding").input
    }
    probe = keras.Model(network.input, {str(place): tensor for place, tensor in enumerate(taps(trunk))})
    batches, drawn = LabelledBatches(corpus, augment), []
    for _ in range(FACES // 16):
        faces, *labels = batches(rng, 16)[:3]
        drawn.append([*(each.astype(np.float16) for each in probe.predict_on_batch(faces).values()), *labels])
    columns = [np.concatenate(column) for column in zip(*drawn, strict=True)]
    held_out = predict(probe, [augment(crop, rng) if place % 2 else crop.pixels for place, crop in enumerate(crops)])
    ages, males = np.array([(crop.sample.age, crop.sample.male) for crop in crops]).T

    def draw(rng: np.random.Generator, size: int) -> Batch:
        chosen = rng.integers(len(columns[0]), size=size)
        return tuple(column[chosen].astype(np.float32) for column in columns)

    def train(title: str, scales: int, weights: dict[str, float]) -> dict[str, object]:
        schedules = {"branch": replace(SCHEDULE, weights=SCHEDULE.weights | weights)}
        recipe = replace(run.recipe, scales=scales, schedules=schedules)
        keras.utils.set_random_seed(recipe.seed)
        outputs = add_branch(trunk, augment.unlabelled(np.random.default_rng(0), 64), recipe)
        branch = keras.Model(taps(trunk)[-scales:], with_features(keras.Model(network.input, outputs)).output)
        variant = replace(run, folder=run.folder / f"ablation-{list(ABLATIONS).index(title)}", recipe=recipe)
        Loop(variant, "branch", branch.trainable_variables).run(
            draw, lambda _, *batch: label_losses(branch(list(batch[3 - scales : 3])), *batch[3:])
        )
        found = branch.predict(list(held_out.values())[-scales:], verbose=0)
        return {
            "age and gender from": title,
            "age MAE, years": round(float(np.abs(median_ages(found["age"]) - ages).mean()), 2),
            "gender, %": round(100 * float(np.mean((found["gender"][:, 0] > 0) == males)), 1),
        }

    return [train(title, *settings) for title, settings in ABLATIONS.items()]


def shapes(run: Run, savchenko: Path) -> Rows:
    """The first teacher, cut down and not yet distilled."""
    corpus, teacher = load_corpus(run), read_onnx(run.teachers[0])
    probes = Augmenter(corpus.train).unlabelled(np.random.default_rng(0), 192)
    crops = [crop for crop in corpus.held_out if crop.sample.person][:600]
    pairs, rows = same_person_pairs([crop.sample for crop in crops]), Rows()
    peer, wanted = job(savchenko), list[Floats]()
    for crop, size, cost in SHAPES:
        tensors = wire(prune(with_view(teacher, crop, size), probes, cost, 0))
        network, file = keras.Model(tensors["face"], {"embedding": tensors["embedding"]}), run.folder / "shape.tflite"
        found = predict(network, [each.pixels for each in crops])["embedding"][:, 0, 0]
        wanted = wanted or [found]
        file.write_bytes(int8_file(with_relu(network), CROP_SIZE, probes[:4]))
        times = interleaved({"ours": job(file), "peer": peer}, rounds=60)
        rows.append(
            {
                **{"crop": crop, "size": size, "cost": cost},
                "times as fast as Savchenko's": round(times["peer"] / times["ours"], 1),
                "cosine to the teacher": round(float((unit(found) * unit(wanted[0])).sum(axis=1).mean()), 2),
                "same-person AUC, %": round(100 * pairs.auc(found - found.mean(axis=0)), 1),
            }
        )
    return rows
