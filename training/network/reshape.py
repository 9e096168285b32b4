"""Change the shape of a published network for speed: what it looks at, and where its blocks are."""

import math
from copy import deepcopy

import numpy as np
import tf_keras as keras

from edge_runtime.arrays import Floats, knot_weights
from edge_runtime.faces.align import CROP_SIZE
from training.network.trunk import WEIGHTED, Step, wire

EXPANSION = 4  # An added block is this many times as wide inside as at its ends.
FIRST_CHANGE = 0.15  # An added block starts by changing its input by about this share.


def with_view(steps: list[Step], crop: int, size: int) -> list[Step]:
    """Return the network as it looks at the middle `crop` pixels of a face, shrunk to `size`."""
    steps = deepcopy(steps)
    # An aligned face lies low in its frame, so more is cut above it than below.
    top = (CROP_SIZE - crop) * 3 // 4
    left = (CROP_SIZE - crop) // 2
    view = []
    if crop < CROP_SIZE:
        view.append(Step("Crop", "crop", ["face"], side=crop, corner=(top, left)))
    if size < crop:
        view.append(Step("Resize", "resize", [view[0].name if view else "face"], side=size))
    if not view:
        return steps
    steps[0].inputs = [view[-1].name]

    # The last kernel covers the whole picture, which now has fewer cells.
    pool = next(step for step in reversed(steps) if step.op in WEIGHTED and len(step.weights[0]) > 1)
    old_cells = len(pool.weights[0])
    new_cells = math.ceil(old_cells * size / CROP_SIZE)
    rows = _cell_shares(top, crop, old_cells, new_cells)
    columns = _cell_shares(left, crop, old_cells, new_cells)
    pool.weights[0] = np.einsum("ay,bx,yxio->abio", rows, columns, pool.weights[0]).astype(np.float32)
    return view + steps


def _cell_shares(start: int, crop: int, old_cells: int, new_cells: int) -> Floats:
    """Return the share of each old cell's weight that goes to each new cell, new x old. The nearest take it."""
    places = (np.arange(old_cells) * CROP_SIZE / old_cells - start) * new_cells / crop
    return knot_weights(places, np.arange(new_cells)).T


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
