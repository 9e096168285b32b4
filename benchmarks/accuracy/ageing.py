"""Measure age progression on FG-NET, by networks that took no part in it: Savchenko's for age, and MBF for identity."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.accuracy.metrics import rank_one
from benchmarks.data import testsets
from benchmarks.data.testsets import ages_of, paths_of, people_of
from benchmarks.peers.contestants import crop_main_face
from benchmarks.peers.recogniser import EMBEDDING_SIZE, Recogniser
from benchmarks.peers.savchenko import Savchenko
from benchmarks.report.results import Row, Rows
from edge_runtime import FaceAger, PhotoError
from edge_runtime.arrays import Floats, Indices, Pixels, unit
from edge_runtime.faces.ageing.ager import Sitter
from edge_runtime.faces.cropping import FaceCropper
from edge_runtime.parallel import map_on_threads
from edge_runtime.photo.photo import Photo
from edge_runtime.photo.picture import Picture
from training.data.crops import main_face


class Change(NamedTuple):
    """Says which true ages are changed, and to what. All are in years."""

    youngest: int
    oldest: int
    target: int


CHANGES = (Change(18, 30, 65), Change(3, 8, 30), Change(40, 69, 20), Change(18, 30, 8))
RECOGNISED_COSINE = 0.5  # From here on, MBF's cosine clearly says that it is still the same person.

# A photo of a child is sought if its person was last photographed grown, and long enough afterwards. All in years.
OLDEST_CHILD = 10
YOUNGEST_GROWN = 16
MIN_YEARS_BETWEEN = 8

COUPLES = 100
YOUNGEST_PARENT = 18
OLD_AGE = 65  # The age that a woman is changed to, with and without a man to age like.


class Judgement(NamedTuple):
    """Holds what the two judges make of one face."""

    age: float  # In years.
    identity: Floats  # A unit vector.


class Worker:
    """Holds the ager and the judges for one thread."""

    def __init__(self, savchenko: Path, mbf: Path) -> None:
        self.ager = FaceAger()
        self._cropper = FaceCropper()
        self._age_judge = Savchenko(savchenko)
        self._identity_judge = Recogniser(mbf)

    def prepare(self, path: Path) -> Sitter | None:
        """Return a photo's main face, ready to be aged, or None if there is none or the ager refuses it."""
        photo = Photo(path)
        faces = self.ager.analyzer.analyze(photo)
        if not faces:
            return None
        try:
            return self.ager.choose(photo, faces[main_face([face.box for face in faces], photo.size)])
        except PhotoError:
            return None

    def judge(self, pixels: Pixels) -> Judgement:
        """Find the main face afresh, and judge it. One that is not found is no one, and of no age."""
        face = crop_main_face(self._cropper, Picture(pixels))
        if not face:
            return Judgement(np.nan, np.zeros(EMBEDDING_SIZE))
        age = self._age_judge.describe_in(pixels, face.detection).age
        return Judgement(age, unit(self._identity_judge.embed(face.crop)))


class Experiment:
    """Holds FG-NET's faces, ready to be aged, and what the judges make of the unchanged photos."""

    def __init__(self, root: Path, savchenko: Path, mbf: Path) -> None:
        samples = testsets.fgnet(root)
        paths = paths_of(samples)
        self._make_worker: Callable[[], Worker] = partial(Worker, savchenko, mbf)
        self._ages = ages_of(samples)
        self._sitters = list(map_on_threads(Worker.prepare, paths, self._make_worker))
        self._unchanged = list(map_on_threads(_judge_file, paths, self._make_worker))
        people = people_of(samples)
        own_photos = (np.flatnonzero(people == person) for person in people)
        # For each photo, the place of the one in which its person is oldest.
        self._last_photo = np.array([places[self._ages[places].argmax()] for places in own_photos])

    def score_changes(self) -> Rows:
        """Return a row for each of `CHANGES`: how far the judged age moves, and how well the identity holds."""
        return [self._score_change(change) for change in CHANGES]

    def score_childhood_search(self) -> dict[str, float]:
        """Seek each childhood photo among everyone's last photos: as it is, and aged to the age in its own last one."""
        last_ages = self._ages[self._last_photo]
        has_grown = last_ages >= np.maximum(YOUNGEST_GROWN, self._ages + MIN_YEARS_BETWEEN)
        children = np.flatnonzero((self._ages <= OLDEST_CHILD) & has_grown)
        gallery = np.unique(self._last_photo)
        enrolled = _identities([self._unchanged[place] for place in gallery])
        probes = {
            "as it is": [self._unchanged[place] for place in children],
            "aged": self._judge_aged(children, last_ages[children]),
        }
        figures = {}
        for title, judgements in probes.items():
            rate = rank_one(_identities(judgements) @ enrolled.T, self._last_photo[children], gallery)
            figures[f"rank-1 of {len(children)} childhood photos, each {title}, %"] = round(100 * rate, 1)
        return figures

    def score_couples(self) -> dict[str, float]:
        """Pair the last photos at random. Return how like each partner, and a stranger, the made-up faces are."""
        sitters = [
            self._sitters[place] for place in np.unique(self._last_photo) if self._ages[place] >= YOUNGEST_PARENT
        ]
        women = [sitter for sitter in sitters if sitter and not sitter.male]
        men = [sitter for sitter in sitters if sitter and sitter.male]
        rng = np.random.default_rng(0)
        worker = self._make_worker()
        cosines = defaultdict(list)
        for _ in range(COUPLES):
            mother = women[rng.integers(len(women))]
            father, stranger = (men[place] for place in rng.permutation(len(men))[:2])
            for title, cosine in _couple_cosines(worker, mother, father, stranger).items():
                cosines[title].append(cosine)
        return {f"MBF cosine: {title}": round(float(np.mean(each)), 2) for title, each in cosines.items()}

    def _score_change(self, change: Change) -> Row:
        places = np.flatnonzero((change.youngest <= self._ages) & (self._ages <= change.oldest))
        before = [self._unchanged[place] for place in places]
        after = self._judge_aged(places, np.full(len(places), float(change.target)))
        cosines = np.vecdot(_identities(before), _identities(after))
        age_before = np.nanmean([judgement.age for judgement in before])
        age_after = np.nanmean([judgement.age for judgement in after])
        return {
            "change": f"{change.youngest}-{change.oldest} to {change.target}",
            "faces": len(places),
            "refused": sum(not self._sitters[place] for place in places),
            "Savchenko's age before": round(age_before, 1),
            "after": round(age_after, 1),
            "rise": round(age_after - age_before, 1),
            "MBF cosine": round(float(cosines.mean()), 2),
            f"{RECOGNISED_COSINE} or more, %": round(100 * np.mean(cosines >= RECOGNISED_COSINE), 1),
        }

    def _judge_aged(self, places: Indices, targets: Floats) -> list[Judgement]:
        """Change the face at each place to its target age, and judge it. A refused face counts as unchanged."""
        target_of = dict(zip(places.tolist(), targets.tolist(), strict=True))

        def judge(worker: Worker, place: int) -> Judgement:
            sitter = self._sitters[place]
            return worker.judge(worker.ager.age(sitter, target_of[place]).pixels) if sitter else self._unchanged[place]

        return list(map_on_threads(judge, target_of, self._make_worker))


def _judge_file(worker: Worker, path: Path) -> Judgement:
    return worker.judge(Photo(path).pixels())


def _identities(judgements: Sequence[Judgement]) -> Floats:
    return np.array([judgement.identity for judgement in judgements])


def _couple_cosines(worker: Worker, mother: Sitter, father: Sitter, stranger: Sitter) -> dict[str, Floats]:
    def identity(pixels: Pixels) -> Floats:
        return worker.judge(pixels).identity

    child = identity(worker.ager.child(mother, father).pixels)
    aged_alone = identity(worker.ager.age(mother, OLD_AGE).pixels)
    aged_like_him = identity(worker.ager.age(mother, OLD_AGE, like=father).pixels)
    his = identity(father.pixels)
    return {
        "a girl to her mother": child @ identity(mother.pixels),
        "to her father": child @ his,
        "to a stranger": child @ identity(stranger.pixels),
        f"a woman at {OLD_AGE} to a man": aged_alone @ his,
        "when aged like him": aged_like_him @ his,
    }
