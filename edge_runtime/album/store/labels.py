"""Read and write the names that faces have in their files. The one that a file last gave a face is its `label`."""

from edge_runtime.album.store.database import Database
from edge_runtime.album.store.records import SidecarFace
from edge_runtime.album.store.sql import FACES


def set_label(database: Database, face: int, label: str) -> None:
    """Note that the library knows of this name in the face's file."""
    database.update("faces", face, {"label": label})


def assign_by_label(database: Database, face: int, label: str, person: int) -> None:
    """Give a face to the person whom its file names."""
    database.update("faces", face, {"label": label, "person": person, "placed": "region", "grouped": 0})


def usual_bearer(database: Database, label: str) -> int | None:
    """Return the person who has the most faces with this label. They may have been renamed since."""
    person: int | None = database.value(
        "SELECT person FROM faces WHERE label = ? AND placed IS NOT 'user' AND person NOT NULL"
        " GROUP BY person ORDER BY count(*) DESC LIMIT 1",
        label,
    )
    return person


def has_labels(database: Database, person: int) -> bool:
    """Tell whether any file has named one of this person's faces."""
    return database.exists("SELECT 1 FROM faces WHERE person = ? AND label NOT NULL", person)


def sidecar_faces(database: Database) -> list[SidecarFace]:
    """List the faces of every photo, by path and from left to right. Videos and later pages have no regions."""
    return list(
        database.records(
            SidecarFace,
            "SELECT faces.id, path, stamp, iif(hidden OR state NOT NULL, NULL, name) AS name, label, state,"
            f" x1, y1, x2, y2 FROM {FACES} WHERE path NOT NULL AND time IS NULL ORDER BY path, x1",
        )
    )
