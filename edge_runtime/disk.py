"""Small file operations that several packages need."""

import hashlib
import os
from os import PathLike
from pathlib import Path


def has_content(path: Path) -> bool:
    """Tell whether a file exists and is not empty, so that writing there would destroy something."""
    return path.exists() and path.stat().st_size > 0


def file_digest(path: str | PathLike[str]) -> bytes:
    """Return the SHA-256 of a file, without holding the file in memory."""
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def replace_file(file: Path, content: bytes) -> None:
    """Write a file whole or not at all. It keeps the permissions that it had."""
    partial = file.with_name(f".kinlens-{os.getpid()}.partial")
    try:
        partial.write_bytes(content)
        if file.exists():
            partial.chmod(file.stat().st_mode)
        partial.replace(file)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(file)) from error  # The user knows nothing of the partial file.
    finally:
        partial.unlink(missing_ok=True)
