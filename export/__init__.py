"""Turns a trained network into a checked int8 TFLite file: `python -m export --help`."""

import training  # noqa: F401  it sets TensorFlow up
