"""Run a float network over many faces."""

from collections.abc import Sequence

import numpy as np
import tf_keras as keras
from tqdm import tqdm

from edge_runtime.arrays import Floats, Pixels
from edge_runtime.inference.manifest import normalise

BATCH = 16  # The layers of so few faces stay in a processor's cache.


def predict(network: keras.Model, faces: Sequence[Pixels]) -> dict[str, Floats]:
    """Return each output by name, with one row for each face. An alpha channel is ignored."""
    batches = [{name: np.zeros((0, *output.shape[1:]), np.float32) for name, output in network.output.items()}]
    for start in tqdm(range(0, len(faces), BATCH), "describing", disable=None):
        pixels = np.stack([face[..., :3] for face in faces[start : start + BATCH]])
        batches.append(network.predict_on_batch(normalise(pixels)))
    return {name: np.concatenate([batch[name] for batch in batches]) for name in network.output}
