"""The networks of the survey of age and gender, untrained: eight age groups and a gender."""

from collections.abc import Callable

import tensorflow as tf
import tf_keras as keras
from tf_keras import layers

SIZE = 227


def levi_hassner(size: int = SIZE) -> keras.Model:
    """Its authors train one such network for age and another for gender. Here one gives both."""
    image = keras.Input((size, size, 3))
    x = _normalised(_pooled(layers.Conv2D(256, 5, padding="same", activation="relu")(_stem(image))))
    return _with_heads(image, _dense(_pooled(layers.Conv2D(384, 3, padding="same", activation="relu")(x))))


def lmtcnn(size: int = SIZE) -> keras.Model:
    """Levi and Hassner's, with its two large convolutions made depthwise separable."""
    image = keras.Input((size, size, 3))
    x = _stem(image)
    for channels, stride in ((256, 1), (384, 2)):
        for layer in (layers.DepthwiseConv2D(3, stride, "same"), layers.Conv2D(channels, 1)):
            x = layers.ReLU()(layers.BatchNormalization(momentum=0.9)(layer(x)))
    return _with_heads(image, _dense(_pooled(x)))


def _mobilenet(kind: Callable[..., keras.Model]) -> keras.Model:
    trunk = kind((224, 224, 3), include_top=False, weights=None, pooling="avg")
    return _with_heads(trunk.input, trunk.output)


ARCHITECTURES: dict[str, Callable[[], keras.Model]] = {
    "MobileNet v1": lambda: _mobilenet(keras.applications.MobileNet),
    "MobileNet v2": lambda: _mobilenet(keras.applications.MobileNetV2),
    "Levi-Hassner": levi_hassner,
    "LMTCNN": lmtcnn,
}


def _stem(image: tf.Tensor) -> tf.Tensor:
    return _normalised(_pooled(layers.Conv2D(96, 7, 4, activation="relu")(image)))


def _pooled(x: tf.Tensor) -> tf.Tensor:
    return layers.MaxPool2D(3, 2)(x)


def _normalised(x: tf.Tensor) -> tf.Tensor:
    return tf.nn.local_response_normalization(x, 2, alpha=2e-5, beta=0.75)


def _dense(x: tf.Tensor) -> tf.Tensor:
    x = layers.Flatten()(x)
    for _ in range(2):
        x = layers.Dropout(0.5)(layers.Dense(512, "relu")(x))
    return x


def _with_heads(image: tf.Tensor, features: tf.Tensor) -> keras.Model:
    return keras.Model(image, {"age": layers.Dense(8)(features), "gender": layers.Dense(1)(features)})
