"""A finished network in one compact file: its architecture, and its weights in float16."""

from pathlib import Path

import numpy as np
import tf_keras as keras

from training.network.trunk import Leaky


def save_network(network: keras.Model, path: Path) -> None:
    weights = [weight.astype(np.float16) for weight in network.get_weights()]
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savez_compressed(partial := path.with_suffix(".partial.npz"), np.array(network.to_json()), *weights)
    partial.replace(path)


def load_network(path: Path) -> keras.Model:
    with np.load(path) as saved:
        architecture, *weights = saved.values()
    network = keras.models.model_from_json(str(architecture), {"Leaky": Leaky})
    network.set_weights(weights)
    return network
