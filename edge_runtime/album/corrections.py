"""What the user says. A person whom a correction touches is `kept`: no later grouping splits or absorbs them."""

from collections.abc import Iterable
from datetime import date

from edge_runtime.album import history
from edge_runtime.album.catalogue import AMONG, Catalogue, Who, listed
from edge_runtime.album.grouping import unborn_faces
from edge_runtime.album.history import Edit, editing
from edge_runtime.album.names import LONGEST_NAME, called, is_name, tidied
from edge_runtime.album.people import ERASED
from edge_runtime.album.relations import Relation, check_descent, said
from edge_runtime.errors import LibraryError
from edge_runtime.photo.dates import TIMESTAMP, parse_date

MENTIONS = {"faces": ["person"], "refusals": ["person"], **dict.fromkeys(("doubts", "relations"), ("first", "second"))}
OWN = ("name", "born", "gender")  # what a merge takes from whoever has it


class Corrections(Catalogue):
    def name(self, person: Who, name: str) -> int:
        """Return the person's id."""
        return self.edit(person, name=name)

    def hide(self, person: Who, hidden: bool = True) -> None:
        with editing(self.database) as edit:
            edit.title = f"{'hide' if hidden else 'show'} {self._title(found := self.id_of(person))}"
            keep(edit, [found], hidden=hidden)

    def edit(self, person: Who, name: str | None = None, born: str | None = None, gender: str | None = None) -> int:
        """Set what is given, and return the person's id. An empty `born` or `gender` goes back to the estimate."""
        columns = {
            column: check(str(value))
            for column, value, check in (("name", name, _name), ("born", born, _birth), ("gender", gender, _gender))
            if value is not None
        }
        with editing(self.database) as edit:
            found = self.id_of(person)
            edit.title = f"edit {self._title(found)}"
            keep(edit, [found], stale=1, **columns)
            namesakes = set(called(self.database, name or "")) - {found}
            if len(namesakes) == 1 and not self.database.run("SELECT 1 FROM faces WHERE person = ?", *namesakes):
                self._merge(edit, [found, *namesakes])  # someone from a family tree now has a face
            self._evict_unborn(edit, found)
        return found

    def merge(self, person: Who, *others: Who) -> int:
        """Make them one. The first of them who has a name keeps their id, which is returned."""
        with editing(self.database) as edit:
            ids = list(dict.fromkeys(map(self.id_of, (person, *others))))
            if len(ids) < 2:
                raise LibraryError("a merge takes at least two different people")
            edit.title = f"merge {' and '.join(map(self._title, ids))}"
            return self._merge(edit, ids)

    def differ(self, first: Who, second: Who) -> None:
        """They are two people: do not merge them, or ask again."""
        with editing(self.database) as edit:
            one, other = self.person(first), self.person(second)
            if one.id == other.id:
                raise LibraryError(f"{first} and {second} are one person: `kinlens split` takes faces away")
            edit.title = f"tell {one.title} from {other.title}"
            keep(edit, [one.id, other.id])
            edit.add("refusals", face=one.best_face, person=other.id)
            edit.add("refusals", face=other.best_face, person=one.id)

    def move(self, faces: Iterable[int], person: Who) -> None:
        with editing(self.database) as edit:
            edit.title = f"move faces to {self._title(found := self.id_of(person))}"
            keep(edit, [found])
            self._take(edit, faces, person=found, placed="user", state=None)

    def split(self, faces: Iterable[int], name: str | None = None) -> int:
        """Make a new person of these faces, and return their id."""
        with editing(self.database) as edit:
            person = self.database.insert("people", {"name": None})
            keep(edit, [person], name=None if name is None else _name(name))
            edit.title = f"split off {self._title(person)}"
            self._take(edit, faces, person=person, placed="user", state=None)
        return person

    def detach(self, faces: Iterable[int]) -> None:
        """Not this person. The next `organize` looks for another."""
        with editing(self.database) as edit:
            edit.title = "take faces from their person"
            self._take(edit, faces, person=None, placed=None)

    def reject(self, faces: Iterable[int]) -> None:
        """Not a face."""
        with editing(self.database) as edit:
            edit.title = "reject faces"
            self._take(edit, faces, person=None, placed=None, state="rejected")

    def undo(self) -> str:
        """Take back the last correction, and say which it was."""
        return history.undo(self.database)

    def forget(self, person: Who) -> None:
        """Erase a person for good. Only the places of their faces stay, so that no scan finds them again."""
        database = self.database
        with database.transaction():
            found = self.id_of(person)
            faces = listed(self._with_copies(database.ids("SELECT id FROM faces WHERE person = ?", found)))
            for table in ("crops", "refusals"):
                database.run(f"DELETE FROM {table} WHERE face {AMONG}", faces)
            database.run(f"UPDATE faces SET {' = ?, '.join(ERASED)} = ? WHERE id {AMONG}", *ERASED.values(), faces)
            database.run("DELETE FROM people WHERE ? IN (id, became)", found)
            database.run("DELETE FROM history")  # it may hold their name
        database.run("VACUUM")  # free pages and the log may too
        database.run("PRAGMA wal_checkpoint(TRUNCATE)")

    def _merge(self, edit: Edit, ids: list[int]) -> int:
        rows = [self.database.run("SELECT * FROM people WHERE id = ?", id)[0] for id in ids]
        rows.sort(key=lambda row: row["name"] is None)
        kept, gone = int(rows[0]["id"]), listed(row["id"] for row in rows[1:])
        one = dict.fromkeys(ids, kept)
        check_descent(Relation(one.get(a, a), kind, one.get(b, b)) for a, kind, b in said(self.database))
        keep(edit, [kept], stale=1, **{key: next((row[key] for row in rows if row[key]), None) for key in OWN})
        edit.set("people", f"id {AMONG} OR became {AMONG}", gone, gone, became=kept)
        for table, columns in MENTIONS.items():
            for column in columns:
                edit.set(table, f"{column} {AMONG}", gone, **{column: kept})
        return kept

    def _evict_unborn(self, edit: Edit, person: int) -> None:
        edit.set("faces", f"id {AMONG}", listed(unborn_faces(self.database, person)), person=None, grouped=0)

    def _take(self, edit: Edit, faces: Iterable[int], **columns: object) -> None:
        """Change these faces and their copies. None goes back by itself to the person that it leaves."""
        ids = set(map(int, faces))
        known = f"SELECT faces.id FROM faces JOIN photos ON photos.id = photo WHERE faces.id {AMONG}"
        if not ids or (unknown := ids - set(self.database.ids(f"{known} AND state IS NOT 'forgotten'", listed(ids)))):
            raise LibraryError(f"no face {min(unknown)} in this library" if ids else "choose at least one face")
        every = listed(self._with_copies(ids))
        leaving = self.database.run(
            f"SELECT id, person FROM faces WHERE id {AMONG} AND person != ?", every, columns["person"] or 0
        )
        if "rejected" not in columns.values():
            keep(edit, {person for _, person in leaving})
            for face, person in leaving:
                edit.add("refusals", face=face, person=person)
        edit.set("faces", f"id {AMONG}", every, grouped=0, **columns)

    def _with_copies(self, faces: Iterable[int]) -> list[int]:
        return self.database.ids(
            "SELECT DISTINCT copy.id FROM faces JOIN photos ON photos.id = faces.photo"
            " JOIN photos AS twin USING (digest) JOIN faces AS copy ON copy.photo = twin.id"
            f" WHERE faces.id {AMONG} AND (copy.x1, copy.y1) = (faces.x1, faces.y1) AND copy.time IS faces.time",
            listed(faces),
        )

    def _title(self, person: int) -> str:
        return self.database.run("SELECT name FROM people WHERE id = ?", person)[0]["name"] or f"Person {person}"


def keep(edit: Edit, people: Iterable[int], **columns: object) -> None:
    edit.set("people", f"id {AMONG}", listed(people), kept=1, **columns)


def _name(name: str) -> str:
    if not is_name(name := tidied(name)):
        raise LibraryError(f"a name is 1 to {LONGEST_NAME} characters of plain text")
    return name


def _birth(text: str) -> str | None:
    if not (text := text.strip()):
        return None
    born = parse_date(text) if (found := TIMESTAMP.fullmatch(text)) else None
    whole = found and born and born[:10].count("-") + 1 == len(list(filter(None, found.groups()[:3])))
    if not (born and whole and "1700" <= born[:10] <= date.today().isoformat()):
        raise LibraryError(f"{text} is not a birth date: give a past one, as 1987, 1987-06 or 1987-06-21")
    return born[:10]


def _gender(text: str) -> str | None:
    if (gender := text.strip().lower()) not in ("female", "male", ""):
        raise LibraryError(f"the gender is female or male, not {text}")
    return gender or None
