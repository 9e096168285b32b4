"""Split links into families: the connected components of their graph."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from edge_runtime.album.records import Family, Link, Member


def connected_families(members: Mapping[int, Member], links: Sequence[Link]) -> list[Family]:
    """Return the families that these links make, the largest first. Someone with no link is in none."""
    neighbours = defaultdict(list)
    for link in links:
        neighbours[link.first].append(link.second)
        neighbours[link.second].append(link.first)

    # People are visited by rising id, so a family takes the id of its lowest member.
    family_of: dict[int, int] = {}
    families: dict[int, Family] = {}
    for person in sorted(neighbours):
        if person not in family_of:
            families[person] = Family(person, members=[], links=[])
            waiting = [person]
            while waiting:
                relative = waiting.pop()
                if relative not in family_of:
                    family_of[relative] = person
                    waiting += neighbours[relative]
        families[family_of[person]].members.append(members[person])
    for link in links:
        families[family_of[link.first]].links.append(link)
    return sorted(families.values(), key=lambda family: (-len(family.members), family.id))
