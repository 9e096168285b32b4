"""Read and write the table `doubts`: the pairs of people who may be one."""

from collections.abc import Iterable, Mapping

from edge_runtime.album.store.database import Database
from edge_runtime.album.store.records import Doubt


def replace(database: Database, people: Iterable[int], chances: Mapping[tuple[int, int], float]) -> None:
    """Drop the doubts about these people, and store new ones: the chance of each pair."""
    for person in people:
        database.run("DELETE FROM doubts WHERE first = ?1 OR second = ?1", person)
    for (first, second), chance in chances.items():
        database.insert("doubts", {"first": first, "second": second, "chance": chance})


def visible(database: Database) -> list[Doubt]:
    """List each pair once, if both are in a photo and neither is hidden."""
    return list(
        database.records(
            Doubt,
            """SELECT min(first, second) AS first, max(first, second) AS second, max(chance) AS chance,
                a.photos * b.photos AS photos_product, p.name NOT NULL OR q.name NOT NULL AS is_named
            FROM doubts JOIN summaries AS a ON a.person = first JOIN summaries AS b ON b.person = second
            JOIN people AS p ON p.id = first JOIN people AS q ON q.id = second
            WHERE first != second AND NOT p.hidden AND NOT q.hidden GROUP BY 1, 2""",
        )
    )


def are_different(database: Database, first: int, second: int) -> bool:
    """Tell whether two people are known to be two: the user has said so, or one photo shows both."""
    return database.exists(
        """SELECT 1 FROM refusals JOIN faces ON faces.id = face
        WHERE refusals.person = ?1 AND faces.person = ?2 OR refusals.person = ?2 AND faces.person = ?1
        UNION ALL SELECT 1 FROM (
            SELECT photo FROM faces WHERE person = ?1 INTERSECT SELECT photo FROM faces WHERE person = ?2
        ) JOIN photos ON photos.id = photo WHERE width NOT NULL""",
        first,
        second,
    )
