"""Errors whose message is one line that a user can act on."""


class KinlensError(Exception):
    """The base of every error that kinlens raises for bad input."""


class PhotoError(KinlensError, OSError):
    """A file cannot be read as a photo."""


class ModelError(KinlensError):
    """A model is missing or is not the file that its manifest describes."""


class LibraryError(KinlensError):
    """A library cannot be opened, or does not hold what was asked for."""


def one_line(error: BaseException) -> str:
    """Return the message of another package's error, on a single line."""
    return " ".join(str(error).split())


def file_problem(path: object, error: OSError) -> str:
    """Say in one line why a file was passed over. A `PhotoError` already names its file."""
    return str(error) if isinstance(error, PhotoError) else f"{path}: {error.strerror}"
