"""Bringing a library up to date with a folder, and with a new model."""
