"""Age progression on FG-NET, judged by networks that took no part in it: Savchenko's for age, and MBF for identity."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from benchmarks import testsets
from benchmarks.results import Rows
from benchmarks.savchenko import Savchenko
from benchmarks.usual import Recogniser
from edge_runtime import FaceAger, PhotoError
from edge_runtime.arrays import Floats, Indices, Pixels, unit
from edge_runtime.device.samples import PORTRAIT, camera_picture
from edge_runtime.device.timing import interleaved
from edge_runtime.faces.ageing.ager import Sitter, head_of
from edge_runtime.faces.cropping import FaceCropper
from edge_runtime.parallel import map_on_threads
from edge_runtime.photo.photo import Photo
from edge_runtime.photo.picture import Picture
from training.data.crops import main_face

# The true ages that are changed, and to what.
CHANGES = {"18-30 to 65": (18, 30, 65), "3-8 to 30": (3, 8, 30), "40-69 to 20": (40, 69, 20), "18-30 to 8": (18, 30, 8)}
CHILD, GROWN, LEAST_GAP = 10, 16, 8  # years
COUPLES = 100


class Verdict(NamedTuple):
    age: float
    identity: Floats


class Studio:
    """What one thread needs."""

    def __init__(self, savchenko: Path, mbf: Path) -> None:
        self.ager, self._cropper, self._peer, self._mbf = (
            FaceAger(),
            FaceCropper(),
            Savchenko(savchenko),
            Recogniser(mbf),
        )

    def sitter(self, path: Path) -> Sitter | None:
        faces = self.ager.analyzer.analyze(photo := Photo(path))
        try:
            return (
                self.ager.choose(photo, faces[main_face([face.box for face in faces], photo.size)]) if faces else None
            )
        except PhotoError:
            return None

    def judge(self, pixels: Pixels) -> Verdict:
        """The face is found afresh. One that is not found is no one, and of no age."""
        if not (cuts := self._cropper.crop(picture := Picture(pixels))):
            return Verdict(np.nan, np.zeros(512))
        face, crop = cuts[main_face([face.box for face, _ in cuts], picture.size)]
        return Verdict(self._peer.describe_in(pixels, face)[0], unit(self._mbf.embed(crop)))


def measure(root: Path, savchenko: Path, mbf: Path, scratch: Path) -> dict[str, Rows]:
    def on_all(work: Callable[[Studio, int], object], places: ArrayLike) -> list[Any]:
        return list(map_on_threads(work, np.asarray(places).tolist(), partial(Studio, savchenko, mbf)))

    samples = testsets.fgnet(root)
    ages, people = np.array([sample.age for sample in samples]), np.array([sample.person for sample in samples])
    sitters = on_all(lambda studio, n: studio.sitter(samples[n].path), range(len(samples)))
    real = on_all(lambda studio, n: studio.judge(Photo(samples[n].path).pixels()), range(len(samples)))

    def aged(places: Indices, targets: Floats) -> list[Verdict]:
        """A face that is refused counts as unchanged."""
        to = dict(zip(places.tolist(), np.broadcast_to(targets, places.shape).tolist(), strict=True))
        return on_all(
            lambda studio, n: studio.judge(studio.ager.age(sitters[n], to[n]).pixels) if sitters[n] else real[n], places
        )

    changes: Rows = []
    for title, (youngest, oldest, to) in CHANGES.items():
        places = np.flatnonzero((youngest <= ages) & (ages <= oldest))
        before, after = [real[n] for n in places], aged(places, np.array(to))
        cosines = np.array([one.identity @ other.identity for one, other in zip(before, after, strict=True)])
        first, second = (np.nanmean([each.age for each in verdicts]) for verdicts in (before, after))
        changes.append(
            {
                **{"change": title, "faces": len(places), "refused": sum(not sitters[n] for n in places)},
                **{
                    "Savchenko's age before": round(first, 1),
                    "after": round(second, 1),
                    "rise": round(second - first, 1),
                },
                **{
                    "MBF cosine": round(float(cosines.mean()), 2),
                    "0.5 or more, %": round(100 * np.mean(cosines >= 0.5), 1),
                },
            }
        )

    latest = np.array([np.flatnonzero(people == person)[ages[people == person].argmax()] for person in people])
    gallery = np.unique(latest)
    children = np.flatnonzero((ages <= CHILD) & (ages[latest] >= np.maximum(GROWN, ages + LEAST_GAP)))
    figures: dict[str, float] = {}
    for title, verdicts in (
        ("as it is", [real[n] for n in children]),
        ("aged", aged(children, ages[latest[children]])),
    ):
        nearest = (
            np.array([each.identity for each in verdicts]) @ np.array([real[n].identity for n in gallery]).T
        ).argmax(axis=1)
        right = gallery[nearest] == latest[children]
        figures[f"rank-1 of {len(children)} childhood photos, each {title}, %"] = round(100 * right.mean(), 1)

    studio = Studio(savchenko, mbf)
    grown = [[n for n in gallery if ages[n] >= 18 and sitters[n] and sitters[n].male == male] for male in (False, True)]
    figures |= _kin(studio, [[sitters[n] for n in each] for each in grown])
    figures |= _times(studio.ager, scratch)
    return {"ageing": changes, "synthesis": [{"measure": name, "value": value} for name, value in figures.items()]}


def _kin(studio: Studio, adults: list[list[Sitter]]) -> dict[str, float]:
    """Of made-up couples: how like each one a result is, beside a stranger."""
    rng, cosines = np.random.default_rng(0), []
    for _ in range(COUPLES):
        mother, (father, stranger) = (
            adults[0][rng.integers(len(adults[0]))],
            (adults[1][n] for n in rng.permutation(len(adults[1]))[:2]),
        )
        made = studio.ager.child(mother, father), studio.ager.age(mother, 65), studio.ager.age(mother, 65, like=father)
        child, alone, guided = (studio.judge(each.pixels).identity for each in made)
        hers, his, other = (studio.judge(each.pixels).identity for each in (mother, father, stranger))
        cosines.append((child @ hers, child @ his, child @ other, alone @ his, guided @ his))
    titles = ("a girl to her mother", "to her father", "to a stranger", "a woman at 65 to a man", "when aged like him")
    return {
        f"MBF cosine: {title}": round(float(mean), 2)
        for title, mean in zip(titles, np.mean(cosines, axis=0), strict=True)
    }


def _times(ager: FaceAger, scratch: Path) -> dict[str, float]:
    Image.fromarray(head_of((sitter := ager.choose(PORTRAIT)).pixels, sitter)).save(head := scratch / "head.png")
    jobs = {}
    for title, scene, megapixels in (
        ("2 MP portrait", PORTRAIT, 2),
        ("2 MP close-up", head, 2),
        ("12 MP portrait", PORTRAIT, 12),
    ):
        camera_picture(scene, megapixels).save(file := scratch / f"{title}.jpg", quality=92)
        jobs[f"ms from file to file: a {title}"] = lambda file=file: ager.age(file, 65).save(scratch / "aged.jpg")
    return {title: round(ms) for title, ms in interleaved(jobs, rounds=7).items()}
