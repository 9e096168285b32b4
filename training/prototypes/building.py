"""Build the file of prototypes: one atlas, and an average face for each gender and age group."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial import Delaunay
from tqdm import tqdm

from edge_runtime.arrays import Floats
from edge_runtime.errors import KinlensError
from edge_runtime.faces.ageing.atlas import LANDMARKS, Atlas, frontal, ringed
from edge_runtime.faces.ageing.prototypes import UNIT, Prototype, key
from edge_runtime.faces.align import similarity, transform
from edge_runtime.faces.detectors.mesh import landmarks_of
from edge_runtime.parallel import map_on_threads
from edge_runtime.photo.photo import Photo
from training.prototypes.selection import LOWER_LIP, UPPER_LIP, MeshedFace, is_posed, ranked_clear_faces
from training.prototypes.textures import FACES_FOR_LINES, average_textures

AGE_GROUPS = ((1, 3), (4, 8), (9, 14), (15, 20), (22, 28), (32, 40), (44, 53), (56, 65), (67, 77), (78, 95))
ATLAS_FACES = 3000  # The atlas has the mean shape of at most this many.
MAX_CANDIDATES = 600  # This many faces of a group are looked at.
MAX_AVERAGED = 240
MIN_AVERAGED = FACES_FOR_LINES  # With fewer, a prototype could look like one of its people.
SMILE_GAP = 4  # Lips that are this many pixels of the atlas apart are smiling.


def build(faces: list[MeshedFace], output: Path) -> None:
    """Write the prototypes of these faces to the `.npz` file `output`."""
    average = np.mean([_upright(face.mesh) for face in faces[:: len(faces) // ATLAS_FACES + 1]], axis=0)
    atlas = Atlas(average, Delaunay(ringed(average)).simplices)
    shuffled = [faces[place] for place in np.random.default_rng(0).permutation(len(faces))]
    genders = (False, True)
    lifetimes = map_on_threads(lambda _, male: _lifetime(atlas, shuffled, male), genders, object)

    stored: dict[str, Any] = {"average": average, "triangles": atlas.triangles, "ages": np.mean(AGE_GROUPS, axis=1)}
    for male, lifetime in zip(genders, lifetimes, strict=True):
        for group, prototype in enumerate(lifetime):
            for part, unit in UNIT.items():
                stored[key(part, male, group)] = np.round(getattr(prototype, part) / unit).astype(np.int16)
    np.savez_compressed(output, **stored)


def _lifetime(atlas: Atlas, faces: list[MeshedFace], male: bool) -> list[Prototype]:
    """Return one gender's prototypes, the youngest first.

    They are made from the oldest down. Each group's wrinkles start from the next one's, so they lie in the same places.
    """
    prototypes = []
    guide = None
    for youngest, oldest in tqdm(AGE_GROUPS[::-1], "prototypes", disable=None):
        age = (youngest + oldest) / 2
        group = [face for face in faces if face.sample.male == male and youngest <= (face.sample.age or 0) <= oldest]
        candidates = [face for face in group if is_posed(atlas, face.mesh)][:MAX_CANDIDATES]
        pictures = np.array([atlas.unwrap(Photo(face.sample.path).pixels(), face.mesh) for face in candidates])
        best = ranked_clear_faces(atlas, pictures, age)[:MAX_AVERAGED]
        if len(best) < MIN_AVERAGED:
            raise KinlensError(f"too few clear {'male' if male else 'female'} faces aged {youngest} to {oldest}")

        shapes = np.array([frontal(candidates[place].mesh, atlas.shape) for place in best])
        shares = _half_smiling(shapes)
        look, lines, spread, guide = average_textures(atlas, pictures[best], shares, guide)
        prototypes.append(Prototype(age, np.average(shapes, axis=0, weights=shares), look, lines, spread))
    return prototypes[::-1]


def _half_smiling(shapes: Floats) -> Floats:
    """Return a share for each face such that half of the group smiles, whatever the habits of its age."""
    smiling = shapes[:, LOWER_LIP, 1] - shapes[:, UPPER_LIP, 1] > SMILE_GAP
    shares: Floats = (0.5 / np.where(smiling, smiling.sum(), (~smiling).sum())).astype(np.float32)
    return shares


def _upright(mesh: Floats) -> Floats:
    """Return the mesh moved, turned and scaled to the atlas's landmarks. Its depth is scaled with it."""
    matrix = similarity(landmarks_of(mesh), LANDMARKS)
    return np.column_stack([transform(mesh[:, :2], matrix), mesh[:, 2] * np.hypot(*matrix[0, :2])])
