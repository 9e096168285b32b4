"""Experiments behind the design of the face network, judged on the held-out tenth of the training data."""
