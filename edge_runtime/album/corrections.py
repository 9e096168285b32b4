"""Apply what the user says. A person whom a correction touches is kept: no later grouping splits or absorbs them.

The methods of `Library` with the same names describe the arguments.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date

from edge_runtime.album.family.constraints import check_descent, check_tree
from edge_runtime.album.names import MAX_NAME_LENGTH, is_name, normalise_name
from edge_runtime.album.records import RELATION_KINDS, Relation, Who
from edge_runtime.album.store import assignments, faces, history, people, relations
from edge_runtime.album.store.database import Database
from edge_runtime.album.store.history import Edit
from edge_runtime.album.store.summaries import refresh_summaries
from edge_runtime.errors import LibraryError
from edge_runtime.faces.face import GENDERS
from edge_runtime.photo.dates import TIMESTAMP, parse_date

EARLIEST_BIRTH = "1700"  # No one who was born earlier lived to be photographed.


@contextmanager
def correction(database: Database) -> Iterator[Edit]:
    """Make one correction, as one transaction and one step of the history.

    It is rolled back if it raises an error, or leaves the family tree impossible.
    """
    with database.transaction():
        edit = Edit(database)
        yield edit
        if said := relations.latest(database):
            check_tree(said, people.corrected_rows(database))
        edit.save()
        refresh_summaries(database)


def edit_person(database: Database, person: Who, name: str | None, born: str | None, gender: str | None) -> int:
    """Set each detail that is not None, and return the person's id."""
    details: dict[str, str | None] = {}
    if name is not None:
        details["name"] = _checked_name(str(name))
    if born is not None:
        details["born"] = _checked_birth(str(born))
    if gender is not None:
        details["gender"] = _checked_gender(str(gender))
    with correction(database) as edit:
        id = people.id_of(database, person)
        edit.title = f"edit {people.title(database, id)}"
        edit.set_details(id, **details)
        namesakes = [other for other in people.called(database, name or "") if other != id]
        if len(namesakes) == 1 and not faces.ids_of_person(database, namesakes[0]):
            _merge(database, edit, [id, *namesakes])  # Someone from an imported tree now has a face.
        release_faces_before_birth(database, edit, id)
    return id


def hide(database: Database, person: Who, hidden: bool) -> None:
    """Hide a person, or show them again."""
    with correction(database) as edit:
        id = people.id_of(database, person)
        edit.title = f"{'hide' if hidden else 'show'} {people.title(database, id)}"
        edit.keep_people([id], hidden=hidden)


def merge(database: Database, persons: Sequence[Who]) -> int:
    """Make several people one, and return the id that they keep."""
    with correction(database) as edit:
        ids = list(dict.fromkeys(people.id_of(database, person) for person in persons))
        if len(ids) < 2:
            raise LibraryError("a merge takes at least two different people")
        edit.title = "merge " + " and ".join(people.title(database, id) for id in ids)
        return _merge(database, edit, ids)


def differ(database: Database, first: Who, second: Who) -> None:
    """Keep two people apart, by refusing each one's clearest face to the other."""
    with correction(database) as edit:
        one = people.pictured(database, first)
        other = people.pictured(database, second)
        if one.id == other.id:
            raise LibraryError(f"{first} and {second} are one person: `kinlens split` takes faces away")
        edit.title = f"tell {one.title} from {other.title}"
        edit.keep_people([one.id, other.id])
        edit.refuse(one.best_face, other.id)
        edit.refuse(other.best_face, one.id)


def move(database: Database, face_ids: Iterable[int], person: Who) -> None:
    """Give faces to a person."""
    with correction(database) as edit:
        id = people.id_of(database, person)
        edit.title = f"move faces to {people.title(database, id)}"
        edit.keep_people([id])
        _place(database, edit, face_ids, id)


def split(database: Database, face_ids: Iterable[int], name: str | None) -> int:
    """Make a new person of some faces, and return their id."""
    with correction(database) as edit:
        id = people.add(database)
        edit.keep_people([id], name=None if name is None else _checked_name(name))
        edit.title = f"split off {people.title(database, id)}"
        _place(database, edit, face_ids, id)
    return id


def detach(database: Database, face_ids: Iterable[int]) -> None:
    """Take faces from their person, for the next grouping to place elsewhere."""
    with correction(database) as edit:
        edit.title = "take faces from their person"
        chosen = _chosen_faces(database, face_ids)
        _refuse_present_people(database, edit, chosen)
        edit.update_faces(chosen, grouped=0, person=None, placed=None)


def reject(database: Database, face_ids: Iterable[int]) -> None:
    """Mark detections as no faces."""
    with correction(database) as edit:
        edit.title = "reject faces"
        edit.update_faces(_chosen_faces(database, face_ids), grouped=0, person=None, placed=None, state="rejected")


def relate(database: Database, first: Who, kind: str | None, second: Who) -> None:
    """Confirm a relation, or with a `kind` of None reject any."""
    if kind is not None and kind not in RELATION_KINDS:
        raise LibraryError(f"no relation {kind}: choose {', '.join(RELATION_KINDS)}")
    with correction(database) as edit:
        one = people.id_of(database, first)
        other = people.id_of(database, second)
        if one == other:
            raise LibraryError(f"{first} and {second} are one person")
        verb = "relate" if kind else "unrelate"
        edit.title = f"{verb} {people.title(database, one)} and {people.title(database, other)}"
        edit.keep_people([one, other])
        edit.relate(Relation(one, kind, other))


def undo(database: Database) -> str:
    """Take back the last correction, and return its title."""
    with database.transaction():
        title = history.undo_last(database)
        refresh_summaries(database)
    return title


def forget(database: Database, person: Who) -> None:
    """Erase a person for good, with the history, which may hold their name."""
    with database.transaction():
        id = people.id_of(database, person)
        faces.erase(database, faces.with_copies(database, faces.ids_of_person(database, id)))
        people.delete(database, id)
        history.clear(database)
    database.scrub()


def release_faces_before_birth(database: Database, edit: Edit, person: int) -> None:
    """Take from a person the faces that their birth date rules out, unless the user or a file put them there."""
    edit.update_faces(assignments.faces_before_birth(database, person), person=None, grouped=0)


def _merge(database: Database, edit: Edit, ids: list[int]) -> int:
    """Merge into the first who has a name. Each detail is taken from the first who has it."""
    rows = sorted((people.row_of(database, id) for id in ids), key=lambda row: row.name is None)
    successor, *absorbed = (row.id for row in rows)
    # This is checked now, because afterwards a parent who was merged with their child is simply no relation.
    new_id = dict.fromkeys(ids, successor)
    check_descent(
        Relation(new_id.get(first, first), kind, new_id.get(second, second))
        for first, kind, second in relations.latest(database)
    )
    edit.set_details(
        successor,
        name=next((row.name for row in rows if row.name), None),
        born=next((row.born for row in rows if row.born), None),
        gender=next((row.gender for row in rows if row.gender), None),
    )
    edit.redirect_people(absorbed, successor)
    return successor


def _place(database: Database, edit: Edit, face_ids: Iterable[int], person: int) -> None:
    """Give faces to a person on the user's word, even those that were rejected."""
    chosen = _chosen_faces(database, face_ids)
    _refuse_present_people(database, edit, chosen, except_person=person)
    edit.update_faces(chosen, grouped=0, person=person, placed="user", state=None)


def _chosen_faces(database: Database, face_ids: Iterable[int]) -> list[int]:
    """Check the ids that the user gave, and add the same faces in copies of their photos."""
    ids = set(map(int, face_ids))
    if not ids:
        raise LibraryError("choose at least one face")
    if unknown := ids - faces.correctable(database, ids):
        raise LibraryError(f"no face {min(unknown)} in this library")
    return faces.with_copies(database, ids)


def _refuse_present_people(database: Database, edit: Edit, chosen: list[int], except_person: int | None = None) -> None:
    """Make sure that none of these faces goes back by itself to the person that it leaves."""
    leaving = {face: person for face, person in faces.owners(database, chosen).items() if person != except_person}
    edit.keep_people(set(leaving.values()))
    for face, person in leaving.items():
        edit.refuse(face, person)


def _checked_name(text: str) -> str:
    name = normalise_name(text)
    if not is_name(name):
        raise LibraryError(f"a name is 1 to {MAX_NAME_LENGTH} characters of plain text")
    return name


def _checked_birth(text: str) -> str | None:
    """Return a typed birth as an ISO date, or None for no text. Nothing is guessed."""
    text = text.strip()
    if not text:
        return None
    if (typed := TIMESTAMP.fullmatch(text)) and (parsed := parse_date(text)):
        born = parsed[:10]
        typed_parts = [part for part in typed.groups()[:3] if part]
        if len(born.split("-")) == len(typed_parts) and EARLIEST_BIRTH <= born <= date.today().isoformat():
            return born
    raise LibraryError(f"{text} is not a birth date: give a past one, as 1987, 1987-06 or 1987-06-21")


def _checked_gender(text: str) -> str | None:
    gender = text.strip().lower()
    if gender and gender not in GENDERS:
        raise LibraryError(f"the gender is female or male, not {text}")
    return gender or None
