"""Propose a family tree. Each person's father and mother are chosen among everyone else, or no one."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from edge_runtime.album.circle import Circle
from edge_runtime.album.relations import OLDEST_PARENT, PARENTS, Relation
from edge_runtime.arrays import Floats, sigmoid
from edge_runtime.faces.kinship import DEGREES, gap_log_density

SURE = 0.5  # the least chance of a link that is shown by default
# The weights were learnt where all company is family. In an album, company with no likeness may be a friend:
FRIENDS = ((1, 2, 4), (-2.5, 0, 1.5))  # by the photos that two share, the log odds against that
ADULT, LEAST_GAP = 18, 14  # years
COUPLE = 0.3  # the least share of their photos that two partners are together in
LIKENESS = ("little resemblance", "some resemblance", "a strong resemblance")


@dataclass(frozen=True)
class Link:
    """`first` is the `kind` of `second`."""

    first: int
    kind: str
    second: int
    confirmed: bool = False
    chance: float | None = None  # of a suggested parent
    reasons: tuple[str, ...] = ()

    @property
    def wording(self) -> str:
        return f"{'is' if self.confirmed else 'may be'} {'an' if self.kind[0] == 'a' else 'a'} {self.kind} of"

    @property
    def why(self) -> str:
        return "; ".join((f"{self.chance:.0%} likely", *self.reasons) if self.chance else self.reasons)


class Tree:
    """People are given by their places in the circle, in the user's relations too. Later places have no photos."""

    def __init__(self, circle: Circle, fitted: Any, relations: Sequence[Relation] = ()) -> None:
        self._circle, self._fitted, self._relations, self._count = circle, fitted, relations, len(circle.gaps)
        self.likeness = circle.resemblance.log_odds(fitted).clip(-6, 6)
        self._fit = np.maximum(gap_log_density(DEGREES["parent"], circle.gaps, circle.variances) + 4, -12)
        self._near = circle.shared > 0
        self._settled = np.eye(self._count, dtype=bool)
        self._known = {kind: np.zeros_like(self._settled) for kind in ("parent", "partner", "sibling")}
        for first, kind, second in relations:
            if max(first, second) < self._count:
                self._settled[first, second] = self._settled[second, first] = True
                if kind in self._known:
                    self._known[kind][first, second] = True
                    self._known[kind][second, first] |= kind != "parent"
        self._partners, self._closeness = self._couples()

    def features(self) -> Iterator[Floats]:
        """For each parent (a row) and child: what speaks for it. The manifest's `tree_weights` add them up."""
        circle, near, known = self._circle, self._near, self._known
        alone = np.where(known["parent"], 1, sigmoid(self.likeness + self._fit - 1) * near)
        yield np.ones_like(self.likeness)
        yield self.likeness
        yield self._fit
        yield near.astype(np.float32)
        yield circle.shared / circle.shared.diagonal()  # how much of the child's time is with them
        yield ~near * np.log(self._count) * (near.astype(np.float32) @ near == 0)  # one stranger among many
        by_siblings = known["parent"].astype(np.float32) @ known["sibling"] > 0
        yield np.maximum(self._closeness[:, None] * alone[self._partners], by_siblings)
        yield self.likeness[self._partners] * self._closeness[:, None]  # how the child takes after their partner

    def chances(self) -> Floats:
        """That the row's person is the birth parent of the column's."""
        circle, male = self._circle, self._circle.maleness > 0.5
        scores = sum(
            weight * each
            for weight, each in zip(vars(self._fitted.tree_weights).values(), self.features(), strict=True)
        )
        possible = ~self._settled & (circle.gaps >= LEAST_GAP) & (circle.gaps <= OLDEST_PARENT)
        odds, chances = np.exp(scores) * possible, np.zeros_like(self.likeness)
        for gender in (male, ~male):
            chances[gender] = odds[gender] / (1 + odds[gender].sum(axis=0)) * ~self._known["parent"][gender].any(axis=0)
        chances *= sigmoid(self.likeness + np.interp(circle.shared, *FRIENDS))
        return chances

    def suggest(self, least: float = SURE) -> list[Link]:
        """Parents, the likeliest first, as long as the tree stays possible; then partners and siblings."""
        chances, links = self.chances(), list[Link]()
        parents: dict[int, dict[int, str | None]] = {}
        for first, kind, second in self._relations:
            if kind in PARENTS:
                parents.setdefault(second, {})[first] = kind
        for parent, child in sorted(np.argwhere(chances >= least).tolist(), key=lambda pair: -chances[*pair]):
            has = parents.setdefault(child, {})
            if list(has.values()).count("parent") < 2 and child not in _ancestors(parent, parents):
                has[parent] = "parent"
                links.append(
                    Link(parent, "parent", child, False, float(chances[parent, child]), self._why(parent, child))
                )
        return links + list(self._partner_links(parents)) + list(self._sibling_links(parents))

    def _couples(self) -> tuple[np.ndarray, Floats]:
        """By company, never by likeness: the adult of about their age that each is most with, and how much."""
        circle, photos = self._circle, self._circle.shared.diagonal()
        adults = np.outer(*[circle.oldest >= ADULT] * 2) & ~self._settled
        closeness = circle.shared / np.sqrt(np.outer(photos, photos)) * adults * np.exp(-((circle.gaps / 16) ** 2))
        closeness = np.where(self._known["partner"], 1, closeness)
        return closeness.argmax(axis=1), closeness.max(axis=1)

    def _partner_links(self, parents: dict[int, dict[int, str | None]]) -> Iterator[Link]:
        """Two who have a child in common; or who are each other's main company, and would not pass for siblings."""
        couples = {tuple(sorted(own)) for own in parents.values() if len(own) == 2 and max(own) < self._count}
        mutual = np.flatnonzero((self._partners[self._partners] == np.arange(self._count)) & (self._closeness > COUPLE))
        company = {(int(one), int(self._partners[one])) for one in mutual if one < self._partners[one]}
        taken = {person for couple in couples for person in couple}
        company = {c for c in company if not taken & set(c) and self._circle.shared[c] > 2 and self.likeness[c] < 1}
        for first, second in sorted(couples | company):
            kin = _ancestors(first, parents) & _ancestors(second, parents)
            if self._near[first, second] and not self._settled[first, second] and not kin:
                child = ("a child in common",) * ((first, second) in couples)
                yield Link(first, "partner", second, reasons=(self._company(first, second), *child))

    def _sibling_links(self, parents: dict[int, dict[int, str | None]]) -> Iterator[Link]:
        """Only between two whose parents are not in the tree, which would show it."""
        alone = np.array([not parents.get(person) for person in range(self._count)])
        alike = (
            (self.likeness > 2.5) & (self._circle.shared > 2) & (np.abs(self._circle.gaps) < LEAST_GAP) & ~self._settled
        )
        for first, second in np.argwhere(np.triu(alike & np.outer(alone, alone))).tolist():
            yield Link(first, "sibling", second, reasons=self._why(first, second)[:3])

    def _why(self, first: int, second: int) -> tuple[str, ...]:
        reasons = [
            LIKENESS[int(np.searchsorted([0.3, 2], self.likeness[first, second]))],
            f"born about {abs(self._circle.gaps[first, second]):.0f} years apart",
            self._company(first, second),
        ]
        partner = self._partners[first]
        if self._closeness[first] > COUPLE and self._known["parent"][partner, second]:
            reasons.append("their closest company is the child's parent")
        elif self._closeness[first] > COUPLE and self.likeness[partner, second] > 1:
            reasons.append("the child also resembles their closest company")
        return tuple(reasons)

    def _company(self, first: int, second: int) -> str:
        count = int(self._circle.shared[first, second])
        return f"together in {count or 'no'} photo{'s' * (count > 1)}"


def _ancestors(person: int, parents: Mapping[int, Mapping[int, object]]) -> set[int]:
    """With the person."""
    found, waiting = {person}, [person]
    while waiting:
        waiting += (new := parents.get(waiting.pop(), {}).keys() - found)
        found |= new
    return found
