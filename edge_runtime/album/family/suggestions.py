"""Turn the evidence into suggested links that make a possible tree, each with its reasons."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from edge_runtime.album.family.constraints import MAX_BIRTH_PARENTS
from edge_runtime.album.family.evidence import MIN_SUGGESTED_GAP, Evidence
from edge_runtime.album.records import PARENT_KINDS, Link
from edge_runtime.inference.calibration import TreeWeights

MIN_COUPLE_CLOSENESS = 0.3  # About the share of their photos that two partners are together in.
MIN_SHARED_PHOTOS = 3  # Partners or siblings are not suggested from one or two chance meetings.
# Likeness is in log odds of being relatives.
RELATIVE_LIKENESS = 1  # From here, two look related: too much so for a couple, and enough to be given as a reason.
SIBLING_LIKENESS = 2.5  # Siblings have only their faces to tell them from friends, so the bar is high.
LIKENESS_STEPS = (0.3, 2)  # The bounds between the three wordings.
LIKENESS_WORDS = ("little resemblance", "some resemblance", "a strong resemblance")

Parents = defaultdict[int, dict[int, str]]  # For each child, the kind of each of their parents.


def suggest_links(evidence: Evidence, weights: TreeWeights, min_chance: float) -> list[Link]:
    """Suggest parents from `min_chance` up, the likeliest first, and then partners and siblings.

    The people in the links are the indices of `evidence`.
    """
    parents: Parents = defaultdict(dict)
    for relation in evidence.relations:
        if relation.kind in PARENT_KINDS:
            parents[relation.second][relation.first] = relation.kind

    links = []
    chances = evidence.parent_chances(weights)
    for parent, child in sorted(np.argwhere(chances >= min_chance).tolist(), key=lambda pair: -chances[tuple(pair)]):
        has_room = list(parents[child].values()).count("parent") < MAX_BIRTH_PARENTS
        if has_room and child not in _lineage(parent, parents):
            parents[child][parent] = "parent"
            reasons = _pair_reasons(evidence, parent, child) + _partner_reasons(evidence, parent, child)
            links.append(Link(parent, "parent", child, chance=float(chances[parent, child]), reasons=reasons))
    return [*links, *_partner_links(evidence, parents), *_sibling_links(evidence, parents)]


def _partner_links(evidence: Evidence, parents: Parents) -> Iterator[Link]:
    """Link two who have a child in common; or who are each other's main company, and would not pass for siblings."""
    with_child = {(min(two), max(two)) for two in parents.values() if len(two) == 2 and max(two) < evidence.count}
    taken = {person for couple in with_child for person in couple}
    by_company = {
        (first, second)
        for first, second in enumerate(evidence.partners.tolist())
        if first < second
        and evidence.partners[second] == first
        and evidence.closeness[first] > MIN_COUPLE_CLOSENESS
        and taken.isdisjoint((first, second))
        and evidence.pairs.shared_photos[first, second] >= MIN_SHARED_PHOTOS
        and evidence.likeness[first, second] < RELATIVE_LIKENESS
    }
    for first, second in sorted(with_child | by_company):
        are_kin = _lineage(first, parents) & _lineage(second, parents)
        if evidence.seen_together[first, second] and not evidence.decided[first, second] and not are_kin:
            reasons = [_company_reason(evidence, first, second)]
            if (first, second) in with_child:
                reasons.append("a child in common")
            yield Link(first, "partner", second, reasons=tuple(reasons))


def _sibling_links(evidence: Evidence, parents: Parents) -> Iterator[Link]:
    """Link look-alikes of about one age, but only if neither has a parent in the tree, which would show it."""
    has_no_parents = np.array([not parents.get(person) for person in range(evidence.count)])
    candidates = (
        (evidence.likeness > SIBLING_LIKENESS)
        & (evidence.pairs.shared_photos >= MIN_SHARED_PHOTOS)
        & (np.abs(evidence.pairs.gaps) < MIN_SUGGESTED_GAP)
        & ~evidence.decided
        & np.outer(has_no_parents, has_no_parents)
    )
    for first, second in np.argwhere(np.triu(candidates)).tolist():
        yield Link(first, "sibling", second, reasons=_pair_reasons(evidence, first, second))


def _pair_reasons(evidence: Evidence, first: int, second: int) -> tuple[str, ...]:
    return (
        LIKENESS_WORDS[int(np.searchsorted(LIKENESS_STEPS, evidence.likeness[first, second]))],
        f"born about {abs(evidence.pairs.gaps[first, second]):.0f} years apart",
        _company_reason(evidence, first, second),
    )


def _partner_reasons(evidence: Evidence, parent: int, child: int) -> tuple[str, ...]:
    """Say what the parent's partner adds, if anything."""
    partner = evidence.partners[parent]
    if evidence.closeness[parent] > MIN_COUPLE_CLOSENESS:
        if evidence.confirmed["parent"][partner, child]:
            return ("their closest company is the child's parent",)
        if evidence.likeness[partner, child] > RELATIVE_LIKENESS:
            return ("the child also resembles their closest company",)
    return ()


def _company_reason(evidence: Evidence, first: int, second: int) -> str:
    count = int(evidence.pairs.shared_photos[first, second])
    return f"together in {count or 'no'} {'photos' if count > 1 else 'photo'}"


def _lineage(person: int, parents: Parents) -> set[int]:
    """Return a person and all their ancestors."""
    found = {person}
    waiting = [person]
    while waiting:
        new = parents.get(waiting.pop(), {}).keys() - found
        waiting += new
        found |= new
    return found
