"""Choose the faces that are worth averaging: frontal, sharp, in colour and without glasses."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata
from tqdm import tqdm

from edge_runtime.arrays import Floats, Indices, Pixels
from edge_runtime.faces.ageing.atlas import Atlas
from edge_runtime.faces.ageing.skin import bands, has_glasses
from edge_runtime.faces.ageing.tones import lightness, logarithm
from edge_runtime.faces.cropping import FaceCropper
from edge_runtime.parallel import map_on_threads
from edge_runtime.photo.photo import Photo
from training.data.crops import main_face
from training.data.datasets import Sample

UPPER_LIP, LOWER_LIP = 13, 14  # These vertices of the mesh are the middles of the lips' inner edges.
MAX_TURN = np.radians(18)
MAX_LIP_GAP = 20  # In pixels of the atlas. A wider mouth is shouting or laughing.
MIN_COLOUR = 0.1  # The channels of a skin tone differ by this many log levels, unless the photo is grey.
# Faces that rank above these shares of their group are left out.
MAX_GRAIN_RANK = 0.92
MAX_LETTERING_RANK = 0.9
# At these ages, rough skin counts this much for a face. It is a blemish in the young, and what we want in the old.
ROUGHNESS_AGES = (15, 35, 60)
ROUGHNESS_WEIGHTS = (-0.7, 0, 1.5)


class MeshedFace(NamedTuple):
    """A sample, and the mesh of its main face: vertices x 3, in pixels of the photo."""

    sample: Sample
    mesh: Floats


class Marks(NamedTuple):
    """What is measured of one unwrapped face."""

    has_glasses: bool
    colour: float
    grain: float  # Fine marks on the skin, against the middle ones.
    lettering: float  # The strongest marks on the skin, against the usual ones. A watermark makes it high.
    sharpness: float  # Fine detail in the eyes and the mouth, against the middle detail.
    roughness: float


def find_meshes(samples: Sequence[Sample]) -> list[MeshedFace]:
    """Return the samples in which a face is found, each with its mesh."""

    def find(cropper: FaceCropper, sample: Sample) -> Floats | None:
        photo = Photo(sample.path)
        faces = cropper.detector.detect(photo)
        if not faces:
            return None
        return cropper.mesh.vertices(photo.pixels(), faces[main_face([face.box for face in faces], photo.size)])

    meshes = tqdm(map_on_threads(find, samples, lambda: FaceCropper("short")), "meshes", len(samples), disable=None)
    return [MeshedFace(sample, mesh) for sample, mesh in zip(samples, meshes, strict=True) if mesh is not None]


def is_posed(atlas: Atlas, mesh: Floats) -> bool:
    """Tell whether the face looks at the camera, with its mouth no more open than in a smile."""
    lip_gap = np.linalg.norm(mesh[LOWER_LIP] - mesh[UPPER_LIP])
    return bool(atlas.turn(mesh) < MAX_TURN and lip_gap < MAX_LIP_GAP * atlas.scale(mesh))


def ranked_clear_faces(atlas: Atlas, pictures: Pixels, age: float) -> Indices:
    """Return the places of the clear faces among these unwrapped ones, the sharpest and truest to the age first."""
    if not len(pictures):
        return np.zeros(0, int)
    marks = np.array([_measure(atlas, picture) for picture in pictures])
    glasses, colour, *relative = marks.T
    grain, lettering, sharpness, roughness = rankdata(relative, axis=1) / len(pictures)
    is_clear = (glasses == 0) & (colour > MIN_COLOUR) & (grain < MAX_GRAIN_RANK) & (lettering < MAX_LETTERING_RANK)
    clear = np.flatnonzero(is_clear)
    merits = sharpness + roughness * np.interp(age, ROUGHNESS_AGES, ROUGHNESS_WEIGHTS)
    ranked: Indices = clear[np.argsort(-merits[clear])]
    return ranked


def _measure(atlas: Atlas, picture: Pixels) -> Marks:
    skin = (atlas.skin > 0.9) & (atlas.fringe < 0.1)
    features = atlas.features > 0.5
    logs = logarithm(picture[..., :3])
    fine, middle, _ = bands(lightness(logs), 1)
    roughness = np.median(abs(middle[skin])) + 1e-6
    return Marks(
        has_glasses=has_glasses(logs),
        colour=float(np.ptp(atlas.tone(logs))),
        grain=float(np.median(abs(fine[skin])) / roughness),
        lettering=float(np.percentile(abs(middle[skin]), 99) / roughness),
        sharpness=float(fine[features].std() / (middle[features].std() + 1e-6)),
        roughness=float(roughness),
    )
