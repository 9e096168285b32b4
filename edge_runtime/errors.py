"""Errors whose message is one line that a user can act on."""


class KinlensError(Exception):
    """The base of every error that kinlens raises for bad input."""


class PhotoError(KinlensError, OSError):
    """A file cannot be read as a photo."""


class ModelError(KinlensError):
    """A model is missing or is not the file that its manifest describes."""


class LibraryError(KinlensError):
    """A library cannot be opened, or does not hold what was asked for."""
