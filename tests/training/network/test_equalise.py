import numpy as np
import pytest
import tf_keras as keras

from training.network.equalise import equalise


def test_a_channel_that_seldom_fires_gets_no_more_of_the_range_than_the_others():
    pictures = np.abs(np.random.default_rng(0).normal(size=(400, 1, 1, 2))).astype(np.float32) * (1, 3)
    pictures[4:, ..., 1] = 0
    picture = keras.Input((1, 1, 2))
    first = keras.layers.Conv2D(2, 1, weights=[np.eye(2)[None, None], np.zeros(2)])(picture)
    hidden = keras.layers.Conv2D(2, 1, activation="relu", weights=[np.eye(2)[None, None], np.zeros(2)])(first)
    network = keras.Model(picture, keras.layers.Conv2D(3, 1)(hidden))
    before = network(pictures).numpy()
    equalise(network, pictures)
    usual, rare = keras.Model(picture, hidden)(pictures).numpy().max(axis=(0, 1, 2))
    assert 0.7 < rare / usual < 1.4
    assert network(pictures).numpy() == pytest.approx(before, abs=1e-4)


def test_a_dead_channel_does_not_grow_however_often_it_is_equalised():
    pictures = np.abs(np.random.default_rng(0).normal(size=(40, 1, 1, 3))).astype(np.float32)
    picture = keras.Input((1, 1, 3))
    first = keras.layers.Conv2D(3, 1, weights=[np.eye(3)[None, None], np.zeros(3)])(picture)
    hidden = keras.layers.Conv2D(3, 1, activation="relu", weights=[np.diag([1.0, 1, -1])[None, None], np.zeros(3)])
    network = keras.Model(picture, keras.layers.Conv2D(3, 1)(hidden(first)))
    for _ in range(4):
        equalise(network, pictures)
    *alive, dead = np.linalg.norm(hidden.get_weights()[0][0, 0], axis=0)
    assert dead < 4 * np.mean(alive)
