"""Questions about a library."""

import math
import os
from dataclasses import dataclass
from itertools import islice
from os import PathLike
from pathlib import Path

import numpy as np

from edge_runtime.album import births
from edge_runtime.album.catalogue import AMONG, Catalogue, StoredFace, Who, listed
from edge_runtime.album.people import AGE, Person
from edge_runtime.album.progress import Progress, scan_progress
from edge_runtime.errors import LibraryError
from edge_runtime.faces.ages import RANGE_DEVIATIONS


@dataclass(frozen=True)
class Question:
    """Are these two one person?"""

    first: Person
    second: Person
    chance: float


@dataclass(frozen=True)
class Year:
    year: int
    range: tuple[int, int]  # likely, at about 80%


class Search(Catalogue):
    def find(
        self, person: Who, *others: Who, ages: tuple[float, float] | None = None, page: tuple[int, int] = (0, -1)
    ) -> list[StoredFace]:
        """`person`'s face in each photo that has all the `others`, by date. Ages (3, 5) end at the sixth birthday."""
        youngest, oldest = ages or (0, math.inf)
        if not 0 <= youngest <= oldest:
            raise LibraryError(f"the ages {youngest:g} to {oldest:g} are not a range")
        company = " AND photo IN (SELECT photo FROM faces WHERE person = ?)" * len(others)
        return self.faces_where(
            f"person = ? AND {AGE} >= ? AND {AGE} < ? {company}",
            *(self.id_of(person), youngest, oldest + 1, *map(self.id_of, others)),
            order="taken IS NULL, taken, age, path",
            page=page,
        )

    def who(self, photo: str | PathLike[str]) -> list[StoredFace]:
        """The faces of a photo. One that is not in the library is analysed, and not added: its faces have the id 0."""
        path = Path(photo).expanduser().resolve()
        if self.database.run("SELECT 1 FROM photos WHERE path = ?", os.fsencode(path)):
            return self.faces_where("path = ?", os.fsencode(path))
        from edge_runtime.album.recognising import recognise  # it loads the models

        return recognise(self, path)

    def year_of(self, faces: list[StoredFace]) -> Year | None:
        """When one photo was taken, from its people's births and how old they look. None if no birth is known."""
        known = self.database.run(
            f"SELECT id, birth, born, youngest FROM people JOIN summaries ON person = id WHERE id {AMONG} AND birth",
            listed(face.person for face in faces if face.person),
        )
        people = {row["id"]: row for row in known}
        clues = [(people[face.person], face) for face in faces if face.person in people]
        if not clues:
            return None
        # An estimated birth is about as uncertain as the age of the youngest face that it came from.
        years, spreads = np.array(
            [
                (row["birth"] + face.age, math.hypot(np.ptp(face.age_range), 0 if row["born"] else row["youngest"] / 4))
                for row, face in clues
            ]
        ).T
        year, precision, *_ = births.pooled(births.face_births(years, np.zeros(len(years)), spreads))
        reach = RANGE_DEVIATIONS / 2 / math.sqrt(precision)
        return Year(math.floor(year), (math.floor(year - reach), math.floor(year + reach)))

    def questions(self, count: int = 20, skip: int = 0) -> list[Question]:
        """The most useful first: likely pairs, of people who are in many photos or have a name."""
        pairs = self.database.run(
            """SELECT min(first, second) AS one, max(first, second) AS other, max(chance) AS chance,
                a.photos, b.photos, p.name NOT NULL OR q.name NOT NULL
            FROM doubts JOIN summaries AS a ON a.person = first JOIN summaries AS b ON b.person = second
            JOIN people AS p ON p.id = first JOIN people AS q ON q.id = second
            WHERE first != second AND NOT p.hidden AND NOT q.hidden GROUP BY one, other"""
        )
        pairs.sort(key=lambda row: -row[2] * (row[3] * row[4]) ** 0.25 * (1 + row[5]))
        wanted = islice((row for row in pairs if not self._are_two(*row[:2])), skip, skip + count)
        questions = []
        for row in wanted:
            first, second = sorted(map(self.person, row[:2]), key=lambda person: -person.photos)
            questions.append(Question(first, second, row["chance"]))
        return questions

    def progress(self) -> Progress | None:
        """How far a running `organize` has come, in any process."""
        return scan_progress(self.database)

    def _are_two(self, first: int, second: int) -> bool:
        return bool(
            self.database.run(
                """SELECT 1 FROM refusals JOIN faces ON faces.id = face
                WHERE refusals.person = ?1 AND faces.person = ?2 OR refusals.person = ?2 AND faces.person = ?1
                UNION ALL SELECT 1 FROM (
                    SELECT photo FROM faces WHERE person = ?1 INTERSECT SELECT photo FROM faces WHERE person = ?2
                ) JOIN photos ON photos.id = photo WHERE width NOT NULL LIMIT 1""",
                first,
                second,
            )
        )
