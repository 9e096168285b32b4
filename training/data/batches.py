"""Batches of labelled faces: some with ages, and some of people and their relatives."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge_runtime.arrays import Floats
from edge_runtime.faces.ages import OLDEST
from edge_runtime.inference.manifest import normalise
from training.data.augment import Augmenter
from training.data.crops import Corpus
from training.data.datasets import Relation, Sample

BALANCE = 0.3  # At 0, ages are drawn as the data has them; at 1, all are drawn equally often.
PAIRED = 0.25  # This share of a batch is pairs of photos of one person.
RELATED = 0.75  # This share of those people comes with a relative.
# These shares of the other faces have no age: in a batch for the branch alone, and in one for the trunk too.
AGELESS_FOR_BRANCH = 0.05
AGELESS_FOR_TRUNK = 0.16
Bonds = NDArray[np.int8]  # For every two faces: 1 if they match, -1 if they do not, and 0 to say nothing.


class Anchors(NamedTuple):
    """What the embeddings should stay near while the trunk learns from labels."""

    vectors: dict[str, Floats]  # For each output, one row for each face of `Corpus.train`.
    family_looks: dict[str, str]


class LabelledBatch(NamedTuple):
    """Normalised faces and their labels. An unknown label is NaN. The bonds are among the first faces."""

    faces: Floats
    age_bounds: Floats  # n x 2: the youngest and the oldest that each may be.
    males: Floats
    same_person: Bonds
    related: Bonds
    identity: Floats  # The anchors, or n x 0 without them.
    kinship: Floats


class LabelledBatches:
    """Draws batches. With `anchors` they are for the trunk too, and hold pairs, covered faces and unlabelled ones.

    A batch has one kind of relation, and families of one look. Its strangers then match its relatives in gender,
    generation and look, and a person's hardest negatives are their own relatives.
    """

    def __init__(self, corpus: Corpus, augment: Augmenter, anchors: Anchors | None = None) -> None:
        self._crops = corpus.train
        self._augment = augment
        self._anchors = anchors
        self._samples = samples = [crop.sample for crop in corpus.train]
        self._age_bounds = age_bounds_of(samples)
        self._males = np.array([sample.male for sample in samples], np.float32)

        # A teacher sees the mask on a face that really wears one, so its anchor would teach the wrong thing.
        usable = np.array([not sample.masked for sample in samples]) if anchors else ~np.isnan(self._males)
        chances = draw_chances(self._age_bounds, usable, AGELESS_FOR_TRUNK if anchors else AGELESS_FOR_BRANCH)
        self._cumulative_chances = np.cumsum(chances)

        self._faces: dict[str, list[int]] = defaultdict(list)
        for place, sample in enumerate(samples):
            if anchors and sample.person:
                self._faces[sample.person].append(place)
        without_family = [person for person, faces in self._faces.items() if not samples[faces[0]].family]
        self._people = without_family or list(self._faces)
        self._related = {pair for each in corpus.relations for pair in (each[:2], each[1::-1])}
        self._relations = self._alike_relations(corpus.relations, anchors.family_looks if anchors else {})

    def __bool__(self) -> bool:
        """Tell whether any face has something to teach."""
        return bool(self._cumulative_chances[-1])

    def __call__(self, rng: np.random.Generator, size: int) -> LabelledBatch:
        """Draw `size` faces, the paired ones first."""
        paired = self._pairs(rng, max(int(size * PAIRED / 2), 1)) if self._people else []
        others = np.searchsorted(self._cumulative_chances, rng.uniform(0, self._cumulative_chances[-1], size))
        places = [*paired, *others][:size]
        faces = [self._augment(self._crops[place], rng, occlude=bool(self._anchors)) for place in places]
        same_person, related = self._bonds([self._samples[place] for place in paired[:size]])
        identity, kinship = (
            self._anchors.vectors[name][places] if self._anchors else np.zeros((size, 0), np.float32)
            for name in ("identity", "kinship")
        )
        return LabelledBatch(
            normalise(np.stack(faces)),
            self._age_bounds[places],
            self._males[places],
            same_person,
            related,
            identity,
            kinship,
        )

    def _alike_relations(self, relations: list[Relation], family_looks: dict[str, str]) -> list[list[Relation]]:
        """Return, for each relation whose people have faces, all the relations of its kind and its look."""
        groups: dict[tuple[str, str | None], list[Relation]] = defaultdict(list)
        for relation in relations:
            if relation.first in self._faces and relation.second in self._faces:
                family = self._samples[self._faces[relation.first][0]].family
                groups[relation.kind, family_looks.get(family or "")].append(relation)
        return [group for group in groups.values() for _ in group]

    def _pairs(self, rng: np.random.Generator, count: int) -> list[int]:
        """Return the places of two faces each of `count` people."""
        people: list[str] = []
        if self._relations:
            alike = self._relations[rng.integers(len(self._relations))]
            people += [name for n in rng.integers(len(alike), size=int(count * RELATED / 2)) for name in alike[n][:2]]
        people += [self._people[n] for n in rng.integers(len(self._people), size=count - len(people))]
        return [int(place) for name in people for place in np.resize(rng.permutation(self._faces[name]), 2)]

    def _bonds(self, samples: list[Sample]) -> tuple[Bonds, Bonds]:
        """Return the bonds of identity and of kinship. Two faces from one picture share its light, so never match."""
        person = _equal_pairs([sample.person for sample in samples])
        home = _equal_pairs([sample.home for sample in samples])
        picture = _equal_pairs([sample.picture for sample in samples])
        related = np.array([(a.person, b.person) in self._related for a in samples for b in samples], bool)
        return (
            (person & ~picture).astype(np.int8) - ~person,
            (related.reshape(person.shape) & ~picture).astype(np.int8) - ~home,
        )


def _equal_pairs(labels: Sequence[object]) -> NDArray[np.bool_]:
    texts = np.array([str(label) for label in labels])
    equal: NDArray[np.bool_] = np.equal.outer(texts, texts)
    return equal


def age_bounds_of(samples: Sequence[Sample]) -> Floats:
    """Return the youngest and the oldest that each face may be, n x 2, with NaN where that is unknown."""
    return np.array([sample.age_bounds or (None, None) for sample in samples], np.float32)


def draw_chances(age_bounds: Floats, usable: NDArray[np.bool_], ageless_share: float) -> Floats:
    """Return how often to draw each face. Rare ages come more often, and of the ageless only the `usable` come."""
    aged = ~np.isnan(age_bounds[:, 0])
    youngest, oldest = age_bounds[aged].clip(0, OLDEST).T[..., None]
    years = np.arange(OLDEST + 1)
    spread = (youngest - 1.5 <= years) & (years <= oldest + 1.5)
    spread = spread / spread.sum(axis=1, keepdims=True)
    chances = usable.astype(float)
    chances[aged] = (spread @ spread.sum(axis=0)) ** -BALANCE
    for part, share in ((aged, 1 - ageless_share), (~aged, ageless_share)):
        chances[part] *= share / max(chances[part].sum(), 1e-9)
    return chances
