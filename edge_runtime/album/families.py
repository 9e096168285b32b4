"""A library's people as families. Resemblance only ever suggests; what the user confirms is kept."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from edge_runtime.album.catalogue import AMONG, Catalogue, Who, listed
from edge_runtime.album.circle import Circle, Sightings
from edge_runtime.album.people import AGE, FACES, SHOWN, stale_faces
from edge_runtime.album.relations import Relation, said
from edge_runtime.album.tree import SURE, Link, Tree
from edge_runtime.arrays import sigmoid
from edge_runtime.errors import LibraryError
from edge_runtime.faces import comparing
from edge_runtime.faces.comparing import Comparison
from edge_runtime.faces.face import Face, Gender, gender_of
from edge_runtime.faces.kinship import Resemblance
from edge_runtime.inference.manifest import ModelSpec
from edge_runtime.photo.dates import fractional_year

MOST_FACES = 300  # of one person, in a comparison
MOST_PEOPLE = 2000  # who are weighed against each other: those in the most photos


@dataclass(frozen=True)
class Member:
    id: int
    name: str | None
    gender: Gender | None
    born: str | None
    birth_year: int | None
    best_face: int | None  # None for someone who is in no photo

    @property
    def title(self) -> str:
        return self.name or f"Person {self.id}"


@dataclass(frozen=True)
class Family:
    id: int  # the lowest of its members'
    members: list[Member]
    links: list[Link]


class Families(Catalogue):
    def families(self, least: float = SURE) -> list[Family]:
        """The largest first. A parent is suggested from the chance `least`; above 1, nothing is."""
        members, links = self.members(), list[Link]()
        relations = [each for each in said(self.database) if {each.first, each.second} <= members.keys()]
        if (
            least <= 1
            and len(pictured := [each.id for each in self.people_where("NOT hidden", page=(0, MOST_PEOPLE))]) > 1
        ):
            ids, circle, fitted = self._circle(pictured)
            ids += sorted({person for each in relations for person in each[::2]} - set(ids))
            place = {id: number for number, id in enumerate(ids)}
            tree = Tree(
                circle, fitted, [Relation(place[first], kind, place[second]) for first, kind, second in relations]
            )
            links = [replace(link, first=ids[link.first], second=ids[link.second]) for link in tree.suggest(least)]
        return _connected(members, [Link(a, kind, b, confirmed=True) for a, kind, b in relations if kind] + links)

    def members(self) -> dict[int, Member]:
        """Everyone who can be in a tree, by id."""
        rows = self.database.run(
            "SELECT id, name, gender, maleness, born, ifnull(fractional_year(born), birth), cover FROM people"
            " LEFT JOIN summaries ON person = id WHERE became IS NULL AND NOT hidden AND (kept OR cover NOT NULL)"
        )
        return {
            id: Member(id, name, gender or (gender_of(male) if cover else None), born, birth and int(birth), cover)
            for id, name, gender, male, born, birth, cover in rows
        }

    def takes_after(self, child: Who, *parents: Who) -> dict[int, float]:
        """For each parent's id, how much the child resembles them: 0.5 is halfway between a stranger and a relative.

        Without `parents`, the confirmed birth parents.
        """
        first = self.person(child).id
        ids = [self.person(parent).id for parent in parents]
        ids = ids or [each.first for each in said(self.database) if each[1:] == ("parent", first)]
        if not ids or first in ids:
            raise LibraryError(f"name the parents of {child}, or confirm them with `kinlens relate`")
        found, circle, fitted = self._circle([first, *ids])
        odds = circle.resemblance.log_odds(fitted)[found.index(first)]
        return {id: float(sigmoid(odds[found.index(id)])) for id in ids if id in found}

    def compare(self, first: Who, second: Who) -> Comparison:
        """As `FaceAnalyzer.compare` does, over all their photos."""
        return comparing.compare(self._described(first), self._described(second), self._model().calibration)

    def child_of(self, child: Who, father: Who, mother: Who) -> float:
        people = self._described(child), self._described(father), self._described(mother)
        return comparing.child_of(*people, self._model().calibration)

    def family_of(
        self, person: Who | Sequence[Face], families: Sequence[Family] | None = None
    ) -> list[tuple[Family, float]]:
        """The families by likeness, to a person of the library or to faces. The person's own photos are left out."""
        families, own = self.families() if families is None else families, 0
        if isinstance(person, int | str):
            own, person = self.person(person).id, []
        ids, faces, fitted = self._sightings([own, *(each.id for family in families for each in family.members)])
        columns: list[Any] = [faces.vectors, faces.weights, faces.owners, faces.photos]
        if person:
            added = [(face.kinship, face.quality, len(ids), -1) for face in person]
            columns = [np.concatenate([old, new]) for old, new in zip(columns, zip(*added, strict=True), strict=True)]
        resemblance = Resemblance.of(
            columns[0], columns[1], columns[2].astype(int), columns[3].tolist(), fitted.same_photo_bias
        )
        place = {id: number for number, id in enumerate(ids)}
        members = [
            [place[each.id] for each in family.members if each.id in place and each.id != own] for family in families
        ]
        scores = resemblance.to_families(place.get(own, len(ids)), members).tolist()
        return sorted(zip(families, scores, strict=True), key=lambda each: -each[1])

    def _model(self) -> ModelSpec:
        """Return the model of the last scan. If it has a new version, the faces are first described by that."""
        model = ModelSpec.load(self.last_settings()[0])
        if stale_faces(self.database, model.id):
            from edge_runtime.album.renewing import catch_up  # It loads the models.

            catch_up(self.database, model)
        return model

    def _described(self, person: Who) -> list[Face]:
        """Their clearest faces, with the birth date and the gender that the user gave."""
        rows = self.database.run(
            f"SELECT {AGE}, age_low, age_high, ifnull(gender = 'male', maleness), identity, kinship, quality, photo,"
            f" taken FROM {FACES} WHERE person = ? AND {SHOWN} AND +model = ?"
            f" ORDER BY quality DESC LIMIT {MOST_FACES}",
            *(self.id_of(person), self._model().id),
        )
        return [
            Face(
                *((0, 0, 0, 0), 1, np.zeros((5, 2)), age, (low, high), maleness),
                *(np.frombuffer(identity, "<f2").astype(float), np.frombuffer(kinship, "<f2").astype(float)),
                *(quality, None, photo, taken),
            )
            for age, low, high, maleness, identity, kinship, quality, photo, taken in rows
        ]

    def _circle(self, people: list[int]) -> tuple[list[int], Circle, Any]:
        ids, faces, fitted = self._sightings(people)
        known = {each.id: each for each in self.people_where(f"id {AMONG}", listed(ids))}
        born = [fractional_year(date) if (date := known[id].born) else None for id in ids]
        maleness = np.array([known[id].gender == "male" for id in ids], float)
        return ids, Circle.of(faces, born, maleness, fitted.same_photo_bias), fitted

    def _sightings(self, people: list[int]) -> tuple[list[int], Sightings, Any]:
        """The ids of those who have faces, in order; their faces; and the calibration of the model that saw them."""
        spec = self._model()
        rows = self.database.run(
            "SELECT person, photo, quality, age, age_high - age_low, year, kinship FROM faces"
            f" JOIN photos ON photos.id = photo WHERE person {AMONG} AND {SHOWN} AND +model = ? ORDER BY person",
            *(listed(people), spec.id),
        )
        if not rows:
            raise LibraryError("these faces were described by an older model: run `kinlens organize` first")
        owners, photos, *numbers = np.array([row[:6] for row in rows], float).T
        vectors = np.frombuffer(b"".join(row["kinship"] for row in rows), "<f2").reshape(len(rows), -1)
        ids, places = np.unique(owners.astype(int), return_inverse=True)
        return ids.tolist(), Sightings(places, photos.astype(int), vectors, *numbers), spec.calibration


def _connected(members: Mapping[int, Member], links: list[Link]) -> list[Family]:
    homes = {person: {person} for link in links for person in (link.first, link.second)}
    for link in links:
        smaller, larger = sorted((homes[link.first], homes[link.second]), key=len)
        if smaller is not larger:
            larger |= smaller
            homes |= dict.fromkeys(smaller, larger)
    own = defaultdict(list)
    for link in links:
        own[id(homes[link.first])].append(link)
    found = [(sorted(homes[each[0].first]), each) for each in own.values()]
    families = [Family(people[0], [members[person] for person in people], each) for people, each in found]
    return sorted(families, key=lambda family: (-len(family.members), family.id))
