"""Weigh the evidence that one person is another's birth parent.

Each child chooses a father among the men and a mother among the women, or no one: a conditional logit model.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from edge_runtime.album.family.constraints import MAX_PARENT_AGE
from edge_runtime.album.family.pairs import PairFeatures
from edge_runtime.album.records import Relation
from edge_runtime.arrays import Floats, Indices, sigmoid
from edge_runtime.faces.kinship import DEGREES, gap_log_density
from edge_runtime.inference.calibration import KinshipCalibration, TreeWeights

MAX_LIKENESS = 6  # In log odds, either way. No resemblance may outweigh all other evidence.
GAP_FIT_OFFSET = 4  # It brings the log density of an ordinary gap between a parent and a child to about zero.
MIN_GAP_FIT = -12  # It keeps an absurd gap from dominating when the weights are fitted.
PARENT_PRIOR = -1  # The log odds of a parent, before resemblance and age, in the rough guess about a partner.
MIN_SUGGESTED_GAP = 14  # Years. A younger parent is possible, but is never suggested.
ADULT_AGE = 18  # Only those who are seen at this age or above are taken for partners.
PARTNER_GAP_SCALE = 16  # Years. The closeness of two adults falls by a factor of e at this gap.
# The weights were learnt where all company is family. In an album, company with no likeness may be a friend.
# These are counts of the photos that two people share, and the log odds at each count that they are more than that.
FAMILY_BY_SHARED_PHOTOS = (1, 2, 4), (-2.5, 0, 1.5)


class Evidence:
    """Holds what speaks for each relation between every two people, in matrices of shape (people, people).

    A person is an index into `pairs`, in the user's `relations` too. A larger index is someone who is in no photo.
    """

    def __init__(
        self, pairs: PairFeatures, calibration: KinshipCalibration, relations: Sequence[Relation] = ()
    ) -> None:
        self.pairs = pairs
        self.relations = relations
        self.count = len(pairs.gaps)
        # The log odds, from their faces alone, that two are relatives.
        self.likeness = pairs.resemblance.log_odds(calibration).clip(-MAX_LIKENESS, MAX_LIKENESS)
        self.seen_together = pairs.shared_photos > 0

        # A pair is decided once the user has said anything of it. The row of `confirmed["parent"]` is the parent.
        self.decided = np.eye(self.count, dtype=bool)
        self.confirmed = {kind: np.zeros_like(self.decided) for kind in ("parent", "partner", "sibling")}
        for first, kind, second in relations:
            if max(first, second) < self.count:
                self.decided[first, second] = self.decided[second, first] = True
                if kind in self.confirmed:
                    self.confirmed[kind][first, second] = True
                    self.confirmed[kind][second, first] |= kind != "parent"

        # Each person's likeliest partner, and how close the two are, from 0 to 1.
        closeness = self._partner_closeness()
        self.partners: Indices = closeness.argmax(axis=1)
        self.closeness: Floats = closeness.max(axis=1)

    def for_parents(self) -> Iterator[tuple[str, Floats]]:
        """Yield each piece of evidence that the row is the column's parent, under its name in `TreeWeights`.

        They are made one at a time, because each is as large as the square of the album.
        """
        pairs = self.pairs
        together = self.seen_together.astype(np.float32)
        gap_fit = gap_log_density(DEGREES["parent"], pairs.gaps, pairs.gap_variances)
        gap_fit = np.maximum(gap_fit + GAP_FIT_OFFSET, MIN_GAP_FIT)
        yield "bias", np.ones_like(self.likeness)
        yield "resemblance", self.likeness
        yield "age_gap", gap_fit
        yield "seen_together", together
        yield "share_of_childs_photos", pairs.shared_photos / pairs.shared_photos.diagonal()

        no_common_company = together @ self.seen_together == 0
        yield "stranger", ~self.seen_together * np.log(self.count) * no_common_company

        rough_chances = sigmoid(self.likeness + gap_fit + PARENT_PRIOR) * self.seen_together
        seems_parent = np.where(self.confirmed["parent"], 1, rough_chances)
        through_partner = self.closeness[:, None] * seems_parent[self.partners]
        through_sibling = self.confirmed["parent"].astype(np.float32) @ self.confirmed["sibling"] > 0
        yield "parent_by_association", np.maximum(through_partner, through_sibling)
        yield "partner_resemblance", self.likeness[self.partners] * self.closeness[:, None]

    def parent_chances(self, weights: TreeWeights) -> Floats:
        """Return the probability that the row's person is the birth parent of the column's. It is 0 where decided."""
        pairs = self.pairs
        scores = sum(getattr(weights, name) * values for name, values in self.for_parents())
        possible = ~self.decided & (pairs.gaps >= MIN_SUGGESTED_GAP) & (pairs.gaps <= MAX_PARENT_AGE)
        odds = np.exp(scores) * possible

        chances = np.zeros_like(self.likeness)
        is_male = pairs.maleness > 0.5
        for candidates in (is_male, ~is_male):
            is_vacant = ~self.confirmed["parent"][candidates].any(axis=0)
            chances[candidates] = odds[candidates] / (1 + odds[candidates].sum(axis=0)) * is_vacant
        chances *= sigmoid(self.likeness + np.interp(pairs.shared_photos, *FAMILY_BY_SHARED_PHOTOS))
        return chances

    def _partner_closeness(self) -> Floats:
        """Rate every two adults as partners, by company and age, and never by likeness."""
        pairs = self.pairs
        own_photos = pairs.shared_photos.diagonal()
        share_together = pairs.shared_photos / np.sqrt(np.outer(own_photos, own_photos))
        is_adult = pairs.oldest >= ADULT_AGE
        eligible = np.outer(is_adult, is_adult) & ~self.decided
        closeness = share_together * eligible * np.exp(-((pairs.gaps / PARTNER_GAP_SCALE) ** 2))
        return np.where(self.confirmed["partner"], 1, closeness)
