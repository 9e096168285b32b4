"""Show a face at another age, or make up the child of two."""

from dataclasses import dataclass
from os import PathLike

import numpy as np

from edge_runtime.arrays import Floats, Pixels
from edge_runtime.errors import KinlensError, PhotoError
from edge_runtime.faces.ageing import shape, skin
from edge_runtime.faces.ageing.atlas import OVAL, frontal
from edge_runtime.faces.ageing.greying import greying, recolour
from edge_runtime.faces.ageing.hair import HairFinder
from edge_runtime.faces.ageing.patch import Patch
from edge_runtime.faces.ageing.prototypes import Prototypes
from edge_runtime.faces.ageing.tones import exposed, logarithm
from edge_runtime.faces.ages import OLDEST
from edge_runtime.faces.analyzer import FaceAnalyzer
from edge_runtime.faces.detectors.interface import Detection
from edge_runtime.faces.face import GENDERS, Face, Gender
from edge_runtime.photo.photo import Photo
from edge_runtime.photo.picture import Picture
from edge_runtime.photo.synthetic import Synthetic
from edge_runtime.photo.video import Video, open_media

MAX_TURN = np.radians(50)  # Turned further from the camera, half of a face is hidden.
PARENT_SHARE = 0.35  # The share of a parent's features that a face takes on as it grows like them.
PARENT_SHARE_YEARS = 30  # It takes on that share in full over this change of age.
MAX_TONE_SHIFT = 0.6  # How far a child is lightened or darkened towards the other parent, in log levels.
MIN_GREYING = 0.03  # A smaller change of the hair cannot be seen, and is not worth finding the hair for.
BETWEEN_EYES = 6  # The vertex of the mesh there.
HEAD_REACH = 0.85  # A head is cut out this many faces to each side of it.


@dataclass(frozen=True)
class Sitter:
    """Holds one face of a picture, ready to be changed."""

    pixels: Pixels  # The whole picture.
    vertices: Floats  # The face's mesh, in shape (468, 3).
    look: Floats  # The face unwrapped into the atlas, in log levels.
    age: float
    male: bool
    profile: bytes | None  # The file's ICC profile.


Source = str | PathLike[str] | Pixels | Picture | Sitter


class ChoiceError(PhotoError):
    """Raised when the number of a face is missing, or is not one of the picture's."""


class FaceAger:
    """Changes the age of faces. It is not thread-safe: give each thread its own."""

    def __init__(self, threads: int = 1) -> None:
        self.analyzer = FaceAnalyzer(threads)
        self._prototypes = Prototypes()
        self._atlas = self._prototypes.atlas
        self._hair_finder = HairFinder(self._atlas, threads)

    def choose(
        self, source: Source, face: int | Face | None = None, age: float | None = None, gender: Gender | None = None
    ) -> Sitter:
        """Prepare one face of a picture, for the other methods to take in its place.

        `face` counts from 1 on the left, if there are several. `age` and `gender` replace the estimates.
        """
        if isinstance(source, Sitter):
            return source
        picture = open_media(source) if isinstance(source, str | PathLike) else source
        if isinstance(picture, Video):
            raise PhotoError(f"{picture.path}: only photos can be changed")
        picture = picture if isinstance(picture, Picture) else Picture(np.asarray(picture))
        name = str(picture.path) if isinstance(picture, Photo) else "the picture"
        face = face if isinstance(face, Face) else _chosen(self.analyzer.analyze(picture), face, name)
        if isinstance(picture, Photo) and face.page != picture.page:
            picture = Photo(picture.path, face.page)
        pixels = np.ascontiguousarray(picture.pixels())
        vertices = self.analyzer.cropper.mesh.vertices(
            pixels, Detection(np.array(face.box), face.score, face.landmarks)
        )
        if vertices is None or self._atlas.turn(vertices) > MAX_TURN:
            raise PhotoError(f"{name}: this face is too hidden, or turned too far aside, to be changed")
        return Sitter(
            pixels=pixels,
            vertices=vertices,
            look=logarithm(self._atlas.unwrap(pixels, vertices)[..., :3]),
            age=_checked(face.age if age is None else age),
            male=_is_male(gender or face.gender),
            profile=picture.profile if isinstance(picture, Photo) else None,
        )

    def age(self, source: Source, to: float, like: Source | None = None) -> Synthetic:
        """Return the whole picture, with one face at the age `to`. It grows `like` a parent, if one is given."""
        sitter = self.choose(source)
        to = _checked(to)
        parent = None if like is None else self.choose(like)
        share = PARENT_SHARE * min(abs(to - sitter.age) / PARENT_SHARE_YEARS, 1)
        pixels = self._change(sitter, to, sitter.male, parent, share)
        return Synthetic(pixels, f"a face changed to the age of {to:g}", sitter.profile)

    def child(self, first: Source, second: Source, age: float = 8, gender: Gender = "female") -> Synthetic:
        """Make up a head with half of each one's features, and the hair and the pose of the parent of its gender."""
        male = _is_male(gender)
        age = _checked(age)
        base, other = sorted(map(self.choose, (first, second)), key=lambda parent: parent.male != male)
        head = head_of(self._change(base, age, male, other, share=0.5), base)
        # The whole difference in tone is applied, but the curve gives levels as light as skin only about half of it.
        tone_shift = (self._atlas.tone(other.look) - self._atlas.tone(base.look)).mean()
        gain = float(np.exp(np.clip(tone_shift, -MAX_TONE_SHIFT, MAX_TONE_SHIFT)))
        curve = exposed(np.arange(256.0), gain).round().astype(np.uint8)
        return Synthetic(curve[head], f"a made-up child of {age:g}", base.profile)

    def _change(self, sitter: Sitter, to: float, male: bool, relative: Sitter | None, share: float) -> Pixels:
        """Return a copy of the picture with the face at another age, and with a `share` of a relative's features."""
        atlas = self._atlas
        before = self._prototypes.at(sitter.age, sitter.male)
        after = self._prototypes.at(to, male)
        skin_change = skin.ageing(atlas, before, after)
        displacement = shape.ageing(before, after)
        if relative:
            # Each face is compared with the average of its own age, so that only what is its own is passed on.
            theirs = self._prototypes.at(relative.age, relative.male)
            their_change = skin.ageing(atlas, theirs, after)
            skin_change = skin.towards(atlas, sitter.look, skin_change, relative.look, their_change, share)
            own_build = frontal(sitter.vertices, atlas.shape) - before.shape
            their_build = frontal(relative.vertices, atlas.shape) - theirs.shape
            displacement += share * shape.broad_part(atlas, their_build - own_build)

        # The shape is changed last, because the other steps rely on the mesh.
        pixels = sitter.pixels.copy()
        tone = atlas.tone(sitter.look)
        grey_share = greying(sitter.age, to)
        if abs(grey_share) > MIN_GREYING and (hair := self._hair_finder.find(pixels, sitter.vertices, tone)):
            recolour(hair, grey_share, tone)
        skin.retouch(pixels, sitter.vertices, atlas, sitter.look, skin_change)
        shape.reshape(pixels, sitter.vertices, atlas, displacement)
        return pixels


def head_of(pixels: Pixels, sitter: Sitter) -> Pixels:
    """Cut out the head and its surroundings, from the sitter's picture or from a changed copy of it."""
    reach = HEAD_REACH * np.ptp(sitter.vertices[OVAL, :2], axis=0).max()
    middle = sitter.vertices[BETWEEN_EYES, :2]
    return np.ascontiguousarray(Patch(pixels, np.array([middle - reach, middle + reach])).view)


def _chosen(faces: list[Face], number: int | None, name: str) -> Face:
    if not faces:
        raise PhotoError(f"{name}: no face found")
    if (number is None and len(faces) == 1) or number in range(1, len(faces) + 1):
        return faces[(number or 1) - 1]
    listed = "; ".join(f"{count}: {face.gender}, about {face.age:.0f}" for count, face in enumerate(faces, 1))
    raise ChoiceError(f"{name}: choose a face by its number from the left ({listed})")


def _checked(age: float) -> float:
    if not 0 <= age <= OLDEST:
        raise KinlensError(f"an age lies between 0 and {OLDEST}, unlike {age}")
    return age


def _is_male(gender: Gender) -> bool:
    if gender not in GENDERS:
        raise KinlensError(f"a gender is female or male, not {gender}")
    return gender == "male"
