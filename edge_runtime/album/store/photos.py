"""Read and write the table `photos`, which holds videos too. Paths are stored as bytes, since they need not be text."""

import os
from os import PathLike

from edge_runtime.album.store.database import Database
from edge_runtime.album.store.records import KnownFile, PhotoRow
from edge_runtime.album.store.sql import CORRECTED
from edge_runtime.photo.dates import Taken, fractional_year
from edge_runtime.photo.files import MediaFile

SELECT_PHOTOS = f"SELECT {', '.join(PhotoRow._fields)} FROM photos"
NOT_READ = b""  # The digest of a file that is passed over, because it repeats another.


def known_files(database: Database) -> list[KnownFile]:
    """List every photo, also those whose file is gone."""
    return list(database.records(KnownFile, f"SELECT {', '.join(KnownFile._fields)} FROM photos"))


def at_path(database: Database, path: str | PathLike[str]) -> PhotoRow | None:
    """Return the photo at this absolute path, if the library has one."""
    found = list(database.records(PhotoRow, f"{SELECT_PHOTOS} WHERE path = ?", os.fsencode(path)))
    return found[0] if found else None


def with_digest(database: Database, digest: bytes) -> list[PhotoRow]:
    """List the photos of this content, starting with those whose file is gone."""
    return list(database.records(PhotoRow, f"{SELECT_PHOTOS} WHERE digest = ? ORDER BY path IS NOT NULL, id", digest))


def path_of(database: Database, photo: int) -> str | None:
    """Return the path of a photo, or None if there is no such photo or its file is gone."""
    path = database.value("SELECT path FROM photos WHERE id = ?", photo)
    return os.fsdecode(path) if path else None


def save(
    database: Database,
    photo: int | None,
    file: MediaFile,
    digest: bytes,
    detector: str,
    size: tuple[int, int] | None,
    taken: Taken | None,
) -> int:
    """Write a file's details over the row `photo`, or into a new row. Return the row's id."""
    width, height = size or (None, None)
    row = {
        "path": os.fsencode(file.path),
        "stamp": file.stamp,
        "sidecars": file.sidecars,
        "away": 0,
        "digest": digest,
        "finder": detector,
        "width": width,
        "height": height,
        "taken": taken.date if taken else None,
        "taken_source": taken.source if taken else None,
        "year": fractional_year(taken.date) if taken else None,
    }
    if photo is None:
        return database.insert("photos", row)
    database.update("photos", photo, row)
    return photo


def mark_gone(database: Database, path: str, away: bool = False) -> None:
    """Hide a photo whose file is gone. Its row stays until `delete_gone`, because the file may turn up elsewhere.

    `away` says that it went with its whole folder, which may come back.
    """
    database.run("UPDATE photos SET path = NULL, away = ? WHERE path = ?", away, os.fsencode(path))


def set_aside(database: Database, path: str) -> None:
    """Hide a photo whose file is still there. Without its stamp, a scan does not take it for one that has moved."""
    database.run("UPDATE photos SET path = NULL, stamp = '' WHERE path = ?", os.fsencode(path))


def holds_more_than(database: Database, photo: int, other: int) -> bool:
    """Tell whether hiding a photo would hide something that the user said, although `other` is still shown.

    That is a correction of one of its own faces, or a named or corrected person whom `other` does not show.
    """
    return database.exists(
        """SELECT 1 FROM faces WHERE photo = ? AND (
            placed = 'user' OR state NOT NULL OR id IN (SELECT face FROM refusals)
            OR person IN (SELECT id FROM people WHERE kept EXCEPT SELECT person FROM faces WHERE photo = ?)
        )""",
        photo,
        other,
    )


def delete_gone(database: Database, prune: bool = False) -> None:
    """Delete the photos that are gone, with their faces.

    Without `prune`, keep those that went with their folder or hold corrections, unless a copy of them is left.
    """
    with database.transaction():
        database.run(
            f"""DELETE FROM photos WHERE path IS NULL AND (
                ? OR EXISTS (SELECT 1 FROM photos AS twin WHERE twin.digest = photos.digest AND twin.path NOT NULL)
                OR NOT away AND NOT EXISTS (SELECT 1 FROM faces WHERE photo = photos.id AND {CORRECTED})
            )""",
            prune,
        )
