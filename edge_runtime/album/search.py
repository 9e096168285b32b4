"""Answer questions about a library's photos. The methods of `Library` with the same names describe the arguments."""

import math
from collections.abc import Sequence
from itertools import islice

import numpy as np

from edge_runtime.album.grouping.review import usefulness
from edge_runtime.album.records import Question, StoredFace, Who, Year
from edge_runtime.album.store import doubts, listing, people
from edge_runtime.album.store.database import Database
from edge_runtime.errors import LibraryError
from edge_runtime.faces.ages import RANGE_DEVIATIONS
from edge_runtime.faces.births import face_births, pool_births

# An estimated birth is about as uncertain as the age of the youngest face that it came from, whose range is about this
# share of that age.
RANGE_SHARE_OF_AGE = 0.25


def find(
    database: Database,
    person: Who,
    others: Sequence[Who],
    ages: tuple[float, float] | None,
    limit: int | None,
    offset: int,
) -> list[StoredFace]:
    """List a person's face in each photo that also shows all the `others`, by date."""
    youngest, oldest = ages or (0, math.inf)
    if not 0 <= youngest <= oldest:
        raise LibraryError(f"the ages {youngest:g} to {oldest:g} are not a range")
    id = people.id_of(database, person)
    company = [people.id_of(database, other) for other in others]
    return listing.in_company(database, id, company, min_age=youngest, below_age=oldest + 1, limit=limit, offset=offset)


def year_of(database: Database, faces: Sequence[StoredFace]) -> Year | None:
    """Estimate the year of a photo: each face's birth plus its age is one guess, and the guesses are pooled."""
    births = people.births(database, (face.person for face in faces if face.person))
    years = []
    range_widths = []
    for face in faces:
        if face.person and (birth := births.get(face.person)):
            birth_width = 0 if birth.is_given else birth.youngest * RANGE_SHARE_OF_AGE
            years.append(birth.year + face.age)
            range_widths.append(math.hypot(np.ptp(face.age_range), birth_width))
    if not years:
        return None
    # With an age of 0, the birth that is pooled is the year of the photo itself.
    pooled = pool_births(face_births(np.array(years), np.zeros(len(years)), np.array(range_widths)))
    reach = RANGE_DEVIATIONS / 2 / math.sqrt(pooled.precision)
    return Year(math.floor(pooled.year), (math.floor(pooled.year - reach), math.floor(pooled.year + reach)))


def questions(database: Database, count: int, skip: int) -> list[Question]:
    """List the pairs who may be one person and are not known to be two, the most useful first."""
    ranked = sorted(doubts.visible(database), key=usefulness, reverse=True)
    unanswered = (doubt for doubt in ranked if not doubts.are_different(database, doubt.first, doubt.second))
    found = []
    for doubt in islice(unanswered, skip, skip + count):
        pair = [people.pictured(database, doubt.first), people.pictured(database, doubt.second)]
        first, second = sorted(pair, key=lambda person: -person.photos)
        found.append(Question(first, second, doubt.chance))
    return found
