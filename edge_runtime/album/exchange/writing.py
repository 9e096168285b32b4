"""Write exported files without losing anyone's work."""

import hashlib
from os import PathLike
from pathlib import Path

from edge_runtime.disk import file_digest, has_content, replace_file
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

    if not overwrite and has_content(target) and file_digest(target).hex() not in (digest, *digests):
        raise KinlensError(
            f"{file} was not written by this library, or has been changed since, so it is left as it is:"
            " choose another name, or replace it with --overwrite"
        )
    replace_file(target, content)
    if digest not in digests:
        with digest_list.open("a") as listing:
            print(digest, file=listing)
