"""Builds the multi-output network: `python -m training --help`."""

import os

# These must be set before TensorFlow loads. tfmot works with Keras 2 only.
os.environ["TF_USE_LEGACY_KERAS"] = "1"
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
