"""Libraries of made-up people, with no photos behind them."""

from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np

from benchmarks.albums import Filler
from edge_runtime.arrays import unit
from edge_runtime.inference.manifest import ModelSpec
from tests.helpers import made_face

SPEC = ModelSpec.load("default")


class MadeAlbum:
    def __init__(self, library, seed=0):
        self.library, self.rng, self._filler, self._truth = (
            library,
            np.random.default_rng(seed),
            Filler(library, SPEC),
            {},
        )

    def look(self, like=None, cosine=0.0):
        """What a person looks like: by chance, or with this cosine to another."""
        own = unit(self.rng.normal(size=SPEC.outputs["identity"]))
        return own if like is None else unit(cosine * like + (1 - cosine**2) ** 0.5 * own)

    def face(self, look, age=30, clarity=0.8, size=300, **fields):
        """Two faces of one look have a cosine of about `clarity` squared. The age is misjudged a little."""
        guess, reach = max(age + self.rng.normal(0, 0.4 + age / 12), 0), 1 + age / 6
        ages = {"age": guess, "age_range": (max(guess - reach, 0), guess + reach)}
        return made_face(self.look(look, clarity), (0, 0, size, size), **ages | fields)

    def photo(self, year=None, **faces):
        placed = [
            replace(f, box=tuple(np.add(f.box, (400.0 * n, 0) * 2).tolist())) for n, f in enumerate(faces.values())
        ]
        self._truth[self._filler.add(placed, year)] = list(faces)

    def group(self, anew=False):
        self._filler.group(anew)
        return self.found()

    def faces(self, who=None):
        named = [(self._truth[face.photo][int(face.box[0] // 400)], face) for face in self.library.faces()]
        return [face for name, face in named if name == who] if who else named

    def found(self):
        """For each person of the library, how many faces of whom they hold."""
        people = defaultdict(Counter)
        for who, face in self.faces():
            people[face.person][who] += 1
        people.pop(None, None)
        return sorted(map(dict, people.values()), key=lambda counts: sorted(counts.items()))

    def id(self, who):
        return self.faces(who)[0].person
