"""The papers' classic methods, by the protocols of our own models. Each module is one method."""
