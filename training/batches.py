"""Batches of labelled faces: some with ages, and some of people and their relatives."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from edge_runtime.arrays import Floats
from edge_runtime.inference.manifest import normalise
from training.augment import Augmenter
from training.crops import Corpus, Crop
from training.datasets import Relation, Sample

BALANCE = 0.3  # 0 draws ages as the data has them, and 1 draws all equally often
GENDER_ONLY = 0.05  # the share of the labelled faces that is drawn from those with no age
Bonds = NDArray[np.int8]  # for every two faces: 1 if they match, -1 if they do not, and 0 to say nothing


class LabelledBatches:
    """With `paired`, half of a batch is two photos each of some people.

    Most of them come with a relative. A batch has one kind of relation, and every kind is as likely: its strangers
    are then matched with its relatives in gender and generation.
    """

    def __init__(self, corpus: Corpus, augment: Augmenter, paired: bool) -> None:
        self._augment = augment
        self._labelled = [c for c in corpus.train if c.sample.age is not None or c.sample.male is not None]
        self._chances = _chances(_labels(self._labelled)[0])
        self._faces: dict[str, list[Crop]] = defaultdict(list)
        for crop in corpus.train:
            if paired and crop.sample.person:
                self._faces[crop.sample.person].append(crop)
        kinds: dict[str, list[Relation]] = defaultdict(list)
        for relation in corpus.relations:
            if relation.first in self._faces and relation.second in self._faces:
                kinds[relation.kind].append(relation)
        self._kinds = list(kinds.values())
        self._related = {pair for each in corpus.relations for pair in (each[:2], each[1::-1])}
        self._people = [name for name, crops in self._faces.items() if not crops[0].sample.family] or list(self._faces)

    def __bool__(self) -> bool:
        return bool(self._labelled or self._people)

    def __call__(self, rng: np.random.Generator, size: int) -> tuple[Floats, Floats, Floats, Bonds, Bonds]:
        """Faces, ages and whether male (NaN if unknown); then who is who, and who is related, among the first."""
        crops = self._pairs(rng, size // 4 if self._labelled else size // 2) if self._people else []
        bonds = self._bonds([crop.sample for crop in crops])
        if self._labelled:
            crops += [self._labelled[n] for n in rng.choice(len(self._labelled), size - len(crops), p=self._chances)]
        ages, males = _labels(crops)
        return normalise(np.stack([self._augment(crop, rng) for crop in crops])), ages, males, *bonds

    def _pairs(self, rng: np.random.Generator, count: int) -> list[Crop]:
        people: list[str] = []
        if self._kinds:
            relations = self._kinds[rng.integers(len(self._kinds))]
            people += [name for n in rng.integers(len(relations), size=count * 3 // 8) for name in relations[n][:2]]
        people += [self._people[n] for n in rng.integers(len(self._people), size=count - len(people))]
        return [self._faces[name][n] for name in people for n in np.resize(rng.permutation(len(self._faces[name])), 2)]

    def _bonds(self, samples: list[Sample]) -> tuple[Bonds, Bonds]:
        """Two faces from one picture share its light, which would pass for likeness, so they never match."""
        person, home, picture = (
            np.equal.outer(*[np.array([str(getattr(sample, label)) for sample in samples])] * 2)
            for label in ("person", "home", "picture")
        )
        related = np.array([(a.person, b.person) in self._related for a in samples for b in samples], bool)
        return (
            (person & ~picture).astype(np.int8) - ~person,
            (related.reshape(person.shape) & ~picture).astype(np.int8) - ~home,
        )


def _labels(crops: list[Crop]) -> Floats:
    return np.array([(crop.sample.age, crop.sample.male) for crop in crops], np.float32).reshape(-1, 2).T


def _chances(ages: Floats) -> Floats:
    chances, aged = np.ones(len(ages)), ~np.isnan(ages)
    bands = (ages[aged] // 3).astype(int)
    chances[aged] = np.bincount(bands)[bands] ** -BALANCE
    for part, share in ((aged, 1 - GENDER_ONLY), (~aged, GENDER_ONLY)):
        chances[part] *= share / max(chances[part].sum(), 1e-9)
    return chances / float(chances.sum())
