"""A finished network in one compact file: its architecture, and its weights in float16."""

from pathlib import Path

import numpy as np
import tf_keras as keras

from training.engine.storage import load_arrays, save_arrays
from training.network.trunk import Leaky


def save_network(network: keras.Model, path: Path) -> None:
    """Write the network to an `.npz` file."""
    weights = [weight.astype(np.float16) for weight in network.get_weights()]
    save_arrays(path, [np.array(network.to_json()), *weights], compress=True)


def load_network(path: Path) -> keras.Model:
    """Return the network that `save_network` wrote, in float32."""
    architecture, *weights = load_arrays(path)
    network = keras.models.model_from_json(str(architecture), {"Leaky": Leaky})
    network.set_weights(weights)
    return network
