"""Give the library's new faces to people."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from sqlite3 import Row

import numpy as np

from edge_runtime.album import births
from edge_runtime.album.baseline import Baseline
from edge_runtime.album.clustering import Groups, Linker
from edge_runtime.album.database import Database
from edge_runtime.album.doubts import note_doubts
from edge_runtime.album.people import refresh_summaries
from edge_runtime.arrays import Floats, Indices
from edge_runtime.inference.manifest import ModelSpec
from edge_runtime.photo.dates import fractional_year

LEAST_QUALITY = 0.1  # faces below this may join a person, but do not make one
# Someone who is only ever in the background becomes a person when seen on this many days, or in this many photos.
REGULAR_DAYS, REGULAR_PHOTOS = 2, 6
SURE = 0.15  # above the threshold, a cosine shows one person whatever the dates say
MOMENTS_A_SECOND = 5


@dataclass(frozen=True)
class Album:
    """The faces of one model, as groups: one for each person, and one for each face that has none."""

    faces: list[Row]
    places: Indices  # of each face's group
    people: Indices  # of each group, or 0
    linker: Linker
    baseline: Baseline


def group_faces(database: Database, model: ModelSpec, anew: bool = False) -> None:
    """With `anew`, the people whom no correction has touched are first taken apart."""
    with database.transaction():
        former: dict[int, int] = {}
        if anew:
            loose = "model = ? AND (person IS NULL OR person IN (SELECT id FROM people WHERE NOT kept))"
            former = dict(map(tuple, database.run(f"SELECT id, person FROM faces WHERE {loose} AND person", model.id)))
            database.run(f"UPDATE faces SET person = NULL, grouped = 0 WHERE {loose}", model.id)
        while database.run("SELECT 1 FROM faces WHERE model = ? AND NOT grouped LIMIT 1", model.id):
            _group(database, model, former)
        refresh_summaries(database)


def unborn_faces(database: Database, person: int) -> list[int]:
    """Those that we gave to someone who was not yet born."""
    rows = database.run(
        "SELECT faces.id, year, fractional_year(born) FROM faces JOIN photos ON photos.id = photo"
        " JOIN people ON people.id = person WHERE person = ? AND born NOT NULL AND year NOT NULL AND placed IS NULL",
        person,
    )
    return [face for face, year, born in rows if births.before_birth(year, born)]


def load_album(database: Database, model: ModelSpec) -> Album:
    where = "FROM faces JOIN photos ON photos.id = photo WHERE model = ? AND state IS NULL ORDER BY faces.id"
    faces = database.run(
        "SELECT faces.id, ifnull(person, -faces.id) AS owner, quality, year, age, age_high - age_low, grouped,"
        f" prominent, photo, first_seen, last_seen, hex(substr(digest, 1, 8)) AS content, taken {where}",
        model.id,
    )
    owners, weights, years, ages, spreads = np.array([face[1:6] for face in faces], float).reshape(-1, 5).T
    identities = np.empty((len(faces), model.outputs["identity"]), np.float16)
    for place, (identity,) in enumerate(database.stream(f"SELECT identity {where}", model.id)):
        identities[place] = np.frombuffer(identity, "<f2")
    threshold, dates = model.calibration.grouping_threshold, births.face_births(years, ages, spreads)
    (baseline := Baseline(identities, ages, threshold)).remove(identities, ages)
    doubt = births.judge_dates(identities, dates, threshold + SURE)

    # People come first, the oldest id leading; lone faces follow in the order in which they were found.
    _, firsts, places = np.unique(np.where(owners > 0, owners - 2**40, -owners), return_index=True, return_inverse=True)
    people = owners[firsts].clip(0).astype(int)
    groups = Groups.of_faces(
        identities[firsts], weights[firsts], dates[firsts], _marks(database, faces, places, people)
    )
    rows = {row["id"]: row for row in database.run("SELECT id, kept, born FROM people")}
    members = np.split(np.argsort(places, kind="stable"), np.cumsum(np.bincount(places))[: np.count_nonzero(people)])
    for place, (person, own) in enumerate(zip(people[people > 0], members, strict=False)):
        groups.kept[place], born = rows[person]["kept"], rows[person]["born"]
        if len(own) > 1:
            _pool(groups, place, identities[own], weights[own], dates[own])
        if born:
            groups.born[place] = fractional_year(born)
            groups.births[place] = births.known_birth(groups.born[place])
    return Album(faces, places, people, Linker(groups, threshold, doubt), baseline)


def _pool(groups: Groups, place: int, identities: Floats, weights: Floats, dates: births.Births) -> None:
    groups.means[place] = (weights / weights.sum()).astype(np.float32) @ identities.astype(np.float32)
    groups.weights[place], groups.sizes[place], groups.births[place] = weights.sum(), len(weights), births.pooled(dates)


def _marks(database: Database, faces: list[Row], places: Indices, people: Indices) -> list[set[Hashable]]:
    """No one is twice in a photo, or at one moment of a video; and a refused face stays away from its person."""
    marks: list[set[Hashable]] = [set() for _ in people]
    refusals, place_of = defaultdict(list), {person: place for place, person in enumerate(people.tolist()) if person}
    for face, person in database.run("SELECT face, person FROM refusals"):
        refusals[face].append(person)
    for face, place in zip(faces, places.tolist(), strict=True):
        if face["first_seen"] is None:
            marks[place].add(face["photo"])
        else:
            first, last = (int(face[end] * MOMENTS_A_SECOND) for end in ("first_seen", "last_seen"))
            marks[place].update((face["photo"], moment) for moment in range(first, last + 1))
        for person in refusals.get(face["id"], ()):
            for holder in {place, place_of.get(person, place)}:
                marks[holder].add(("refused", face["id"], person))
    return marks


def _group(database: Database, model: ModelSpec, former: dict[int, int]) -> None:
    album = load_album(database, model)
    new = np.unique(album.places[np.array([not face["grouped"] for face in album.faces], bool)])
    roots = album.linker.link(new)
    database.run("UPDATE faces SET grouped = 1 WHERE model = ? AND NOT grouped", model.id)
    changed = np.isin(roots, roots[new])[album.places]
    members = defaultdict(list)
    for place in np.flatnonzero(changed).tolist():
        members[int(roots[album.places[place]])].append(album.faces[place])
    people = np.where(roots == np.arange(len(roots)), album.people, 0)
    kept, free = set(database.ids("SELECT id FROM people WHERE kept")), set(former.values())
    for root, faces in sorted(members.items(), key=lambda item: -len(item[1]) * bool(former)):
        sizes = Counter(face["owner"] for face in faces if face["owner"] > 0)
        owners = sorted(sizes, key=lambda person: (person not in kept, -sizes[person], person))
        if not owners and _is_someone(faces):
            before = Counter(former[face["id"]] for face in faces if former.get(face["id"]) in free)
            owners = [before.most_common(1)[0][0] if before else database.insert("people", {"name": None})]
            free.discard(owners[0])
        if owners:
            people[root] = owners[0]
            _give(database, [face["id"] for face in faces if face["owner"] < 0], *owners)
    former.clear()
    note_doubts(database, album.linker, people, np.array(list(members), int))


def _is_someone(faces: list[Row]) -> bool:
    clear = [face for face in faces if face["quality"] >= LEAST_QUALITY]
    photos = {face["content"]: (face["taken"] or "")[:10] or face["content"] for face in clear}
    regular = len(photos) >= REGULAR_PHOTOS or len(set(photos.values())) >= REGULAR_DAYS
    return regular or any(face["prominent"] for face in clear)


def _give(database: Database, faces: list[int], person: int, *absorbed: int) -> None:
    for other in absorbed:
        database.run("UPDATE faces SET person = ? WHERE person = ?", person, other)
        database.run("UPDATE people SET became = ?1 WHERE id = ?2 OR became = ?2", person, other)
    for face in faces:
        database.run("UPDATE faces SET person = ? WHERE id = ?", person, face)
    for face in unborn_faces(database, person):  # they came with a group, and are refused when they come alone
        database.update("faces", face, {"person": None, "grouped": 0})
