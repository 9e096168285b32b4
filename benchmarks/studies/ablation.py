"""Train the branch for age and gender in several ways that differ in one thing, on one frozen trunk."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import tensorflow as tf
import tf_keras as keras

from benchmarks.data.testsets import ages_of, males_of
from benchmarks.report.results import Rows
from edge_runtime.arrays import Floats
from edge_runtime.faces.ages import median_ages
from training.data.augment import Augmenter
from training.data.batches import LabelledBatches
from training.data.crops import load_corpus
from training.engine.loop import Batch, Loop, Losses
from training.engine.predict import predict
from training.network.branch import add_branch, taps, trunk_tensors
from training.network.checkpoint import load_network
from training.recipe import Run, Schedule
from training.stages.tune import label_losses, with_features


@dataclass(frozen=True)
class Variant:
    """Describes one way to train the branch."""

    title: str
    scales: int  # How many it reads of the embedding, the trunk's end and the trunk's middle, in that order.
    loss_weights: Mapping[str, float] = field(default_factory=dict)  # Those that differ from the schedule's.


VARIANTS = (
    Variant("heads on the embedding", scales=1),
    Variant("a branch off the trunk's end", scales=2),
    Variant("a branch off its end and its middle, as shipped", scales=3),
    Variant("that, by label distribution alone", scales=3, loss_weights={"ordinal": 0}),
    Variant("that, by the ordinal loss alone", scales=3, loss_weights={"age": 0}),
    Variant("that, with group-aware pairs", scales=3, loss_weights={"groups": 2}),
    Variant("that, with group-aware and hard pairs", scales=3, loss_weights={"groups": 2, "hard_pairs": 1}),
)
SCHEDULE = Schedule(steps=320, batch=64, rate=2e-2, weights={"groups": 0, "hard_pairs": 0})
TRAINING_FACES = 10_000  # Their features are all kept in memory, as float16.
FACES_AT_ONCE = 16  # The trunk describes this many in one batch.
INITIALISING_FACES = 64  # A new branch scales its first layers on this many.


def measure(run: Run) -> Rows:
    """Return a row for each of `VARIANTS`, with its errors on the held-out faces, of which half are degraded."""
    rng = np.random.default_rng(0)
    corpus = load_corpus(run)
    augment = Augmenter(corpus.train)
    network = load_network(run.network)

    # The trunk is frozen, so it describes the faces once for all the variants.
    trunk_taps = taps(trunk_tensors(network))
    trunk = keras.Model(network.input, {str(place): tensor for place, tensor in enumerate(trunk_taps)})
    columns = _training_columns(trunk, LabelledBatches(corpus, augment), rng)
    crops = [crop for crop in corpus.held_out if crop.sample.age is not None]
    faces = [augment(crop, rng) if place % 2 else crop.pixels for place, crop in enumerate(crops)]
    held_out_features = list(predict(trunk, faces).values())
    samples = [crop.sample for crop in crops]

    rows: Rows = []
    for number, variant in enumerate(VARIANTS):
        variant_run = _run_of(variant, run, f"ablation-{number}")
        branch = _train_branch(variant_run, network, augment, columns)
        outputs = branch.predict(held_out_features[-variant.scales :], verbose=0)
        errors = np.abs(median_ages(outputs["age"]) - ages_of(samples))
        gender_is_right = (outputs["gender"][:, 0] > 0) == males_of(samples)
        rows.append(
            {
                "age and gender from": variant.title,
                "age MAE, years": round(float(errors.mean()), 2),
                "gender, %": round(100 * float(gender_is_right.mean()), 1),
            }
        )
    return rows


def _training_columns(trunk: keras.Model, batches: LabelledBatches, rng: np.random.Generator) -> list[Floats]:
    """Return arrays with a row for each augmented face: the features at each tap, the age bounds and the gender."""
    drawn = []
    for _ in range(TRAINING_FACES // FACES_AT_ONCE):
        faces, age_bounds, males, *_ = batches(rng, FACES_AT_ONCE)
        features = [each.astype(np.float16) for each in trunk.predict_on_batch(faces).values()]
        drawn.append([*features, age_bounds, males])
    return [np.concatenate(column) for column in zip(*drawn, strict=True)]


def _run_of(variant: Variant, run: Run, folder: str) -> Run:
    schedule = replace(SCHEDULE, weights=SCHEDULE.weights | dict(variant.loss_weights))
    recipe = replace(run.recipe, scales=variant.scales, schedules={"branch": schedule})
    return replace(run, folder=run.folder / folder, recipe=recipe)


def _train_branch(run: Run, network: keras.Model, augment: Augmenter, columns: list[Floats]) -> keras.Model:
    """Train a new branch, and return it as a model whose inputs are the taps that it reads."""
    scales = run.recipe.scales
    tensors = trunk_tensors(network)
    keras.utils.set_random_seed(run.recipe.seed)
    outputs = add_branch(tensors, augment.unlabelled(np.random.default_rng(0), INITIALISING_FACES), run.recipe)
    branch = keras.Model(taps(tensors)[-scales:], with_features(keras.Model(network.input, outputs)).output)

    def draw(rng: np.random.Generator, size: int) -> Batch:
        chosen = rng.integers(len(columns[0]), size=size)
        return tuple(column[chosen].astype(np.float32) for column in columns)

    def losses(_: object, *batch: tf.Tensor) -> Losses:
        *features, age_bounds, males = batch
        return label_losses(branch(features[-scales:]), age_bounds, males)

    Loop(run, "branch", branch.trainable_variables).run(draw, losses)
    return branch
