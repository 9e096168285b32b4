"""Run a float network over many faces."""

from collections.abc import Sequence

import numpy as np
import tf_keras as keras
from tqdm import tqdm

from edge_runtime.arrays import Floats, Pixels
from edge_runtime.inference.manifest import normalise

BATCH = 16


def predict(network: keras.Model, faces: Sequence[Pixels]) -> dict[str, Floats]:
    """Each output by name. An alpha channel is ignored."""
    batches = [{name: np.zeros((0, *output.shape[1:]), np.float32) for name, output in network.output.items()}]
    for start in tqdm(range(0, len(faces), BATCH), "describing", disable=None):
        batches.append(
            network.predict_on_batch(normalise(np.stack([x[..., :3] for x in faces[start : start + BATCH]])))
        )
    return {name: np.concatenate([batch[name] for batch in batches]) for name in network.output}
