"""Measure kinlens beside its peers. `python -m benchmarks --help` lists the commands."""

import os

import training  # noqa: F401  (Importing it sets TensorFlow up.)

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
