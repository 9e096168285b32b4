"""Give the library's new faces to people."""

from collections.abc import Hashable
from dataclasses import replace
from sqlite3 import Row

import numpy as np

from edge_runtime.album.clustering import Group, cluster
from edge_runtime.album.database import Database
from edge_runtime.inference.manifest import ModelSpec

LEAST_QUALITY = 0.1  # faces below this may join a person, but do not make one
MOMENTS_A_SECOND = 5
FACES = "SELECT id, photo, person, quality, first_seen, last_seen, identity FROM faces WHERE model = ?"


def group_faces(database: Database, model: ModelSpec) -> None:
    """People are never split, and a named one keeps their id."""
    with database.transaction():
        if not database.run("SELECT 1 FROM faces WHERE model = ? AND NOT grouped LIMIT 1", model.id):
            return
        database.run("UPDATE faces SET grouped = 1 WHERE model = ? AND NOT grouped", model.id)
        names = dict(map(tuple, database.run("SELECT id, name FROM people")))
        known: dict[int, Group] = {}
        for face in database.stream(f"{FACES} AND person IS NOT NULL", model.id):
            if (person := face["person"]) in known:
                known[person].absorb(_group(face))
            else:
                known[person] = replace(_group(face), people=[person], name=names[person])
        unowned = f"{FACES} AND person IS NULL"
        new = (
            replace(_group(face), faces=[face["id"]]) for face in database.stream(f"{unowned} ORDER BY id", model.id)
        )
        clear = {face["id"] for face in database.stream(f"{unowned} AND quality >= ?", model.id, LEAST_QUALITY)}
        for group in cluster(list(known.values()), new, model.calibration["grouping_threshold"]):
            if group.people or clear.intersection(group.faces):
                _store(database, group, sorted(group.people, key=lambda person: (names[person] is None, person)))


def _group(face: Row) -> Group:
    return Group(np.frombuffer(face["identity"], "<f2"), face["quality"], _moments(face))


def _moments(face: Row) -> set[Hashable]:
    if face["first_seen"] is None:
        return {face["photo"]}
    first, last = (int(face[end] * MOMENTS_A_SECOND) for end in ("first_seen", "last_seen"))
    return {(face["photo"], moment) for moment in range(first, last + 1)}


def _store(database: Database, group: Group, people: list[int]) -> None:
    kept, *merged = people or [database.insert("people", {"name": None})]
    for person in merged:
        database.run("UPDATE faces SET person = ? WHERE person = ?", kept, person)
    for face in group.faces:
        database.run("UPDATE faces SET person = ? WHERE id = ?", kept, face)
