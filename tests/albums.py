"""Libraries of made-up people, with no photos behind them."""

from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np

from benchmarks.data.albums import Filler
from edge_runtime.arrays import unit
from edge_runtime.inference.manifest import ModelSpec
from tests.helpers import made_face

SPEC, GREY = ModelSpec.load("default"), np.full((112, 112, 3), 128, np.uint8)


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
        return made_face(self.look(look, clarity), (0, 0, size, size), crop=GREY, **ages | fields)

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


def household(made, name, dated=True, likeness=0.25, years=6):
    """Two parents, and two children who resemble each by this cosine."""
    mum, dad = made.look(), made.look()
    looks = {"mum": mum, "dad": dad} | {
        child: made.look(unit(mum + dad), likeness * 2**0.5) for child in ("girl", "boy")
    }
    for year in range(2014, 2014 + years):
        people = zip(looks.items(), (1981, 1979, 2008, 2011), (0.02, 0.98, 0.1, 0.9), strict=True)
        faces = {f"{name} {who}": made.face(look, year - born, maleness=male) for (who, look), born, male in people}
        made.photo(year if dated else None, **faces)
    return looks
