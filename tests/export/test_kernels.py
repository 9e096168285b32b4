import numpy as np
import pytest
import tf_keras as keras

from export.kernels import with_small_kernels


@pytest.mark.parametrize(("side", "taps"), [(5, [25]), (6, [18, 18]), (7, [21, 14, 14])])
def test_a_large_pooling_kernel_is_split_and_answers_the_same(side, taps):
    picture = keras.Input((side, side, 4), name="face")
    pooled = keras.layers.DepthwiseConv2D(side, bias_initializer="random_normal")(picture)
    network = keras.Model(picture, {"pooled": pooled, "mixed": keras.layers.Conv2D(3, 1)(pooled)})
    pictures = np.random.default_rng(0).normal(size=(2, side, side, 4))
    split = with_small_kernels(network, pictures)
    kernels = [layer.kernel_size for layer in split.layers if isinstance(layer, keras.layers.DepthwiseConv2D)]
    assert sorted(map(np.prod, kernels), reverse=True) == taps
    for name, wanted in network(pictures).items():
        assert split(pictures)[name].numpy() == pytest.approx(wanted.numpy(), abs=1e-5)
