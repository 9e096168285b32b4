"""Build the networks of the survey of age and gender, untrained. Each gives logits for age groups and for gender."""

from collections.abc import Callable
from functools import partial

import tensorflow as tf
import tf_keras as keras
from tf_keras import layers

# The side of the input in each network's paper, in pixels.
LEVI_HASSNER_SIZE = 227
MOBILENET_SIZE = 224
AGE_GROUPS = 8  # Adience's.


def levi_hassner(size: int = LEVI_HASSNER_SIZE) -> keras.Model:
    """Build Levi and Hassner's network. They train one for age and another for gender, and here one gives both."""
    image = keras.Input((size, size, 3))
    x = _stem(image)
    x = layers.Conv2D(256, 5, padding="same", activation="relu")(x)
    x = _local_response_normalisation(_max_pool(x))
    x = layers.Conv2D(384, 3, padding="same", activation="relu")(x)
    return _with_heads(image, _dense_layers(_max_pool(x)))


def lmtcnn(size: int = LEVI_HASSNER_SIZE) -> keras.Model:
    """Build LMTCNN, which is Levi and Hassner's network with its two large convolutions made depthwise separable."""
    image = keras.Input((size, size, 3))
    x = _stem(image)
    x = _separable_convolution(x, channels=256, stride=1)
    x = _separable_convolution(x, channels=384, stride=2)
    return _with_heads(image, _dense_layers(_max_pool(x)))


def mobilenet(build_trunk: Callable[..., keras.Model]) -> keras.Model:
    """Put the two heads on one of Keras's MobileNets."""
    trunk = build_trunk((MOBILENET_SIZE, MOBILENET_SIZE, 3), include_top=False, weights=None, pooling="avg")
    return _with_heads(trunk.input, trunk.output)


ARCHITECTURES: dict[str, Callable[[], keras.Model]] = {
    "MobileNet v1": partial(mobilenet, keras.applications.MobileNet),
    "MobileNet v2": partial(mobilenet, keras.applications.MobileNetV2),
    "Levi-Hassner": levi_hassner,
    "LMTCNN": lmtcnn,
}


def _stem(image: tf.Tensor) -> tf.Tensor:
    x = layers.Conv2D(96, 7, strides=4, activation="relu")(image)
    return _local_response_normalisation(_max_pool(x))


def _separable_convolution(x: tf.Tensor, channels: int, stride: int) -> tf.Tensor:
    for convolution in (layers.DepthwiseConv2D(3, stride, "same"), layers.Conv2D(channels, 1)):
        x = layers.BatchNormalization(momentum=0.9)(convolution(x))
        x = layers.ReLU()(x)
    return x


def _max_pool(x: tf.Tensor) -> tf.Tensor:
    return layers.MaxPool2D(3, strides=2)(x)


def _local_response_normalisation(x: tf.Tensor) -> tf.Tensor:
    return tf.nn.local_response_normalization(x, depth_radius=2, alpha=2e-5, beta=0.75)


def _dense_layers(x: tf.Tensor) -> tf.Tensor:
    x = layers.Flatten()(x)
    for _ in range(2):
        x = layers.Dropout(0.5)(layers.Dense(512, "relu")(x))
    return x


def _with_heads(image: tf.Tensor, features: tf.Tensor) -> keras.Model:
    return keras.Model(image, {"age": layers.Dense(AGE_GROUPS)(features), "gender": layers.Dense(1)(features)})
