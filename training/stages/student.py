"""The network that distillation starts from: a checkpoint, or the first teacher reshaped to be fast."""

from copy import deepcopy

import numpy as np
import tensorflow as tf
import tf_keras as keras

from edge_runtime.arrays import Floats
from training.network.branch import add_branch, add_human_output, embedding_of
from training.network.checkpoint import load_network
from training.network.prune import prune
from training.network.rectify import rectify
from training.network.trunk import Step, read_onnx, wire, with_view
from training.recipe import Run
from training.stages.mentors import Mentor
from training.stages.projections import OUTPUTS, regressed_projection

PROBES = 2048  # The projections start from this many faces. The worth of each channel is measured on a quarter of them.
EXPANSION = 4  # An added block is this many times as wide inside as at its ends.
FIRST_CHANGE = 0.15  # An added block starts by changing its input by about this share.


def build_student(mentor: Mentor, probes: Floats, run: Run) -> keras.Model:
    """Return the student, whose embeddings start as near to the mentor's as a linear map can bring them.

    `probes` are `PROBES` normalised faces. A student cut from a teacher still has that teacher's PReLU slopes.
    """
    keras.utils.set_random_seed(run.recipe.seed)
    network = load_network(run.start) if run.start else _reshaped_teacher(probes, run)
    embedding = embedding_of(network)
    features = keras.Model(network.input, embedding).predict(probes, verbose=0)[:, 0, 0]
    answers = [mentor(tf.constant(batch)) for batch in np.array_split(probes, PROBES // 64)]
    outputs = dict(network.output)
    for name in OUTPUTS:
        outputs[name] = regressed_projection(name, embedding, features, np.vstack([each[name] for each in answers]))
    if "things" in run.recipe.sets and "human" not in outputs:
        outputs["human"] = add_human_output(embedding, features)
    return keras.Model(network.input, outputs)


def _reshaped_teacher(probes: Floats, run: Run) -> keras.Model:
    """Return the first teacher in the shape that the recipe gives, with an untrained branch."""
    recipe = run.recipe
    steps = with_view(read_onnx(run.teachers[0]), recipe.crop, recipe.size)
    steps = without_blocks(steps, recipe.early_blocks_dropped)
    steps = prune(steps, probes[: PROBES // 4], recipe.cost, recipe.seed)
    steps = with_late_blocks(rectify(steps, probes[:64]), recipe.late_blocks_added, probes[:64], recipe.seed)
    tensors = wire(_without_last_map(steps))
    return keras.Model(tensors["face"], add_branch(tensors, probes[:64], recipe))


def without_blocks(steps: list[Step], count: int) -> list[Step]:
    """Return the network without its first `count` residual blocks, which work on the most pixels."""
    steps = deepcopy(steps)
    for _ in range(count):
        end = next(place for place, step in enumerate(steps) if step.op == "Add")
        block_sum = steps[end]
        start = next(place for place, step in enumerate(steps) if step.name in block_sum.inputs)
        del steps[start + 1 : end + 1]
        for step in steps:
            step.inputs = [steps[start].name if name == block_sum.name else name for name in step.inputs]
    return steps


def with_late_blocks(steps: list[Step], count: int, faces: Floats, seed: int) -> list[Step]:
    """Return the network with `count` more residual blocks after its last one. At first they change little.

    There the picture is smallest, so a weight costs the least time.
    """
    steps = deepcopy(steps)
    rng = np.random.default_rng(seed)
    end = max(place for place, step in enumerate(steps) if step.op == "Add")
    tensors = wire(steps)
    stream = keras.Model(tensors["face"], tensors[steps[end].name])(faces).numpy()
    width = stream.shape[-1]
    inner = EXPANSION * width

    def weights(shape: tuple[int, ...], size: float, outputs: int) -> list[Floats]:
        return [rng.normal(0, size, shape).astype(np.float32), np.zeros(outputs, np.float32)]

    added: list[Step] = []
    for number in range(count):
        source = (added or steps[: end + 1])[-1].name
        name = f"late{number}"
        no_slopes = [np.zeros(inner, np.float32)]
        expand = weights((1, 1, width, inner), (2 / width) ** 0.5 / stream.std(), inner)
        mix = weights((3, 3, inner, 1), 2**0.5 / 3, inner)
        project = weights((1, 1, inner, width), FIRST_CHANGE * stream.std() / inner**0.5, width)
        added += [
            Step("Conv", f"{name}_expand", [source], expand),
            Step("PRelu", f"{name}_expanded", [f"{name}_expand"], no_slopes),
            Step("Depthwise", f"{name}_mix", [f"{name}_expanded"], mix, pad=1),
            Step("PRelu", f"{name}_mixed", [f"{name}_mix"], no_slopes),
            Step("Conv", f"{name}_project", [f"{name}_mixed"], project),
            Step("Add", f"add_{name}", [source, f"{name}_project"]),
        ]
    if added:
        for step in steps[end + 1 :]:
            step.inputs = [added[-1].name if name == steps[end].name else name for name in step.inputs]
    return steps[: end + 1] + added + steps[end + 1 :]


def _without_last_map(steps: list[Step]) -> list[Step]:
    """Drop a last layer that only maps one vector to another: it has no use before the projections."""
    return steps[:-1] if len(steps[-1].weights[0]) == 1 else steps
