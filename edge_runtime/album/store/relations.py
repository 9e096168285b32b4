"""Read the relations that the user has confirmed or rejected. They are written through `history`."""

from edge_runtime.album.records import Relation
from edge_runtime.album.store.database import Database


def latest(database: Database) -> list[Relation]:
    """Return the user's last word on each pair of people."""
    rows = database.records(Relation, "SELECT first, kind, second FROM relations WHERE first != second ORDER BY id")
    return list({relation.pair: relation for relation in rows}.values())
