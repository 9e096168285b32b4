"""The papers' classic methods, one to a module, judged by the same protocols as our own models."""
