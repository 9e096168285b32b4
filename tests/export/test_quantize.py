import numpy as np
import tf_keras as keras

from export.quantize import _ranges, _simulate_int8


def test_a_sum_before_a_relu_keeps_its_range():
    picture = keras.Input((4, 4, 3))
    parts = [keras.layers.Conv2D(1, 1, weights=[np.full((1, 1, 3, 1), 4.0), np.zeros(1)])(picture) for _ in range(2)]
    network = keras.Model(picture, keras.layers.ReLU()(keras.layers.Add()(parts)))
    batch = (rng := np.random.default_rng(0)).uniform(-1, 1, (16, 4, 4, 3)).astype(np.float32)
    simulated = _simulate_int8(network, _ranges(network, [batch], rng))
    assert np.max(network(batch)) > 15
    assert np.abs(simulated(batch, training=False) - network(batch)).max() < 1
