"""Measures kinlens beside its peers: `python -m benchmarks --help`."""

import os

import training  # noqa: F401  (it sets TensorFlow up)

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
