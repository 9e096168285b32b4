"""A face at another age, by the differences between prototypes: of shape, of colour and of texture."""

from dataclasses import dataclass
from os import PathLike

import numpy as np

from edge_runtime.arrays import Floats, Pixels
from edge_runtime.errors import KinlensError, PhotoError
from edge_runtime.faces.ageing import shape, skin
from edge_runtime.faces.ageing.atlas import OVAL, exposed, frontal, logarithm
from edge_runtime.faces.ageing.greying import greying, recolour
from edge_runtime.faces.ageing.hair import HairFinder
from edge_runtime.faces.ageing.patch import Patch
from edge_runtime.faces.ageing.prototypes import Prototypes
from edge_runtime.faces.ages import OLDEST
from edge_runtime.faces.analyzer import FaceAnalyzer
from edge_runtime.faces.detectors.interface import Detection
from edge_runtime.faces.face import Face, Gender
from edge_runtime.photo.photo import Photo
from edge_runtime.photo.picture import Picture
from edge_runtime.photo.synthetic import Synthetic
from edge_runtime.photo.video import Video, open_media

MOST_TURN = np.radians(50)  # from facing the camera
LIKENESS, FULL_LIKENESS_YEARS = 0.35, 30  # the share that a face takes of a parent's, and over what change of age
MOST_TONE_SHIFT = 0.6  # towards the other parent's, in the logarithm


@dataclass(frozen=True)
class Sitter:
    """One face of a picture, ready to be changed."""

    pixels: Pixels
    vertices: Floats
    look: Floats  # logarithms, in the atlas
    age: float
    male: bool
    profile: bytes | None  # of the file's colours


Source = str | PathLike[str] | Pixels | Picture | Sitter


class ChoiceError(PhotoError):
    """The number of a face is missing, or is not one of the picture's."""


class FaceAger:
    """Not thread-safe: give each thread its own."""

    def __init__(self, threads: int = 1) -> None:
        self.analyzer, self._prototypes = FaceAnalyzer(threads), Prototypes()
        self._atlas, self._hair = self._prototypes.atlas, HairFinder(self._prototypes.atlas, threads)

    def choose(
        self, source: Source, face: int | Face | None = None, age: float | None = None, gender: Gender | None = None
    ) -> Sitter:
        """`face` counts from 1 on the left, if there are several. `age` and `gender` replace estimates."""
        if isinstance(source, Sitter):
            return source
        picture = open_media(source) if isinstance(source, str | PathLike) else source
        if isinstance(picture, Video):
            raise PhotoError(f"{picture.path}: only photos can be changed")
        picture = picture if isinstance(picture, Picture) else Picture(np.asarray(picture))
        name, profile = (picture.path, picture.profile) if isinstance(picture, Photo) else ("the picture", None)
        pixels = np.ascontiguousarray(picture.pixels())
        face = face if isinstance(face, Face) else _chosen(self.analyzer.analyze(picture), face, str(name))
        vertices = self.analyzer.cropper.mesh.vertices(
            pixels, Detection(np.array(face.box), face.score, face.landmarks)
        )
        if vertices is None or self._atlas.turn(vertices) > MOST_TURN:
            raise PhotoError(f"{name}: this face is too hidden, or turned too far aside, to be changed")
        look = logarithm(self._atlas.unwrap(pixels, vertices)[..., :3])
        return Sitter(
            pixels, vertices, look, _checked(face.age if age is None else age), _is_male(gender or face.gender), profile
        )

    def age(self, source: Source, to: float, like: Source | None = None) -> Synthetic:
        """The whole picture, with one face at the age `to`. It grows `like` a parent, if one is given."""
        sitter, to = self.choose(source), _checked(to)
        share = LIKENESS * min(abs(to - sitter.age) / FULL_LIKENESS_YEARS, 1)
        pixels = self._change(sitter, to, sitter.male, None if like is None else self.choose(like), share)
        return Synthetic(pixels, f"a face changed to the age of {to:g}", sitter.profile)

    def child(self, first: Source, second: Source, age: float = 8, gender: Gender = "female") -> Synthetic:
        """A head with half of each one's features. It has the hair and the pose of the parent of its gender."""
        male, age = _is_male(gender), _checked(age)
        base, other = sorted(map(self.choose, (first, second)), key=lambda each: each.male != male)
        head = head_of(self._change(base, age, male, other, 0.5), base)
        ours, theirs = self._atlas.tone(base.look), self._atlas.tone(other.look)
        gain = float(np.exp(np.clip((theirs - ours).mean(), -MOST_TONE_SHIFT, MOST_TONE_SHIFT)))  # skin gets about half
        curve = exposed(np.arange(256.0), gain).round().astype(np.uint8)
        return Synthetic(curve[head], f"a made-up child of {age:g}", base.profile)

    def _change(self, sitter: Sitter, to: float, male: bool, kin: Sitter | None, share: float) -> Pixels:
        atlas, pixels, after = self._atlas, sitter.pixels.copy(), self._prototypes.at(to, male)
        before = self._prototypes.at(sitter.age, sitter.male)
        change, moves = skin.ageing(atlas, before, after), shape.ageing(before, after)
        if kin:
            theirs = self._prototypes.at(kin.age, kin.male)
            change = skin.towards(atlas, sitter.look, change, kin.look, skin.ageing(atlas, theirs, after), share)
            own_build = frontal(sitter.vertices, atlas.shape) - before.shape
            moves += share * shape.build(atlas, frontal(kin.vertices, atlas.shape) - theirs.shape - own_build)
        tone, grey = atlas.tone(sitter.look), greying(sitter.age, to)
        if abs(grey) > 0.03 and (hair := self._hair.find(pixels, sitter.vertices, tone)):
            recolour(hair, grey, tone)
        skin.retouch(pixels, sitter.vertices, atlas, sitter.look, change)
        shape.reshape(pixels, sitter.vertices, atlas, moves)
        return pixels


def head_of(pixels: Pixels, sitter: Sitter) -> Pixels:
    """The head and its surroundings, from the sitter's picture or a changed copy of it."""
    oval = sitter.vertices[OVAL, :2]
    reach, middle = 0.85 * np.ptp(oval, axis=0).max(), sitter.vertices[6, :2]  # between the eyes
    return np.ascontiguousarray(Patch(pixels, np.array([middle - reach, middle + reach])).view)


def _chosen(faces: list[Face], number: int | None, name: str) -> Face:
    if not faces:
        raise PhotoError(f"{name}: no face found")
    if (number is None and len(faces) == 1) or number in range(1, len(faces) + 1):
        return faces[(number or 1) - 1]
    listed = "; ".join(f"{place}: {face.gender}, about {face.age:.0f}" for place, face in enumerate(faces, 1))
    raise ChoiceError(f"{name}: choose a face by its number from the left ({listed})")


def _checked(age: float) -> float:
    if not 0 <= age <= OLDEST:
        raise KinlensError(f"an age lies between 0 and {OLDEST}, unlike {age}")
    return age


def _is_male(gender: Gender) -> bool:
    if gender not in ("female", "male"):
        raise KinlensError(f"a gender is female or male, not {gender}")
    return gender == "male"
