"""Write exported files without losing anyone's work."""

import hashlib
import os
from os import PathLike
from pathlib import Path

from edge_runtime.errors import KinlensError


def write_export(library: Path, file: str | PathLike[str], suffix: str, content: bytes, overwrite: bool) -> None:
    """Write `content` to `file`, which must be new, empty, or an unchanged export of this library.

    The digests of the library's exports are listed beside it. With `overwrite`, any file of this kind is replaced.
    """
    if Path(file).suffix.lower() != suffix:
        raise KinlensError(f"{file}: the name must end in {suffix}, so that no other kind of file is overwritten")
    target = Path(file).expanduser().resolve()
    digest_list = library.with_name(f"{library.name}-exports")
    digests = digest_list.read_text().split() if digest_list.exists() else []
    digest = hashlib.sha256(content).hexdigest()

    if not overwrite and target.exists() and target.stat().st_size and _digest_of(target) not in (digest, *digests):
        raise KinlensError(
            f"{file} was not written by this library, or has been changed since, so it is left as it is:"
            " choose another name, or replace it with --overwrite"
        )
    replace_file(target, content)
    if digest not in digests:
        with digest_list.open("a") as listing:
            print(digest, file=listing)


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


def _digest_of(file: Path) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()
