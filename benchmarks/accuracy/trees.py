"""Measure the parent links that `kinlens families` suggests, in albums made of FIW's families."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.data.albums import Filler
from edge_runtime import Face, Library
from edge_runtime.album.records import MIN_PARENT_CHANCE
from edge_runtime.faces.align import CROP_SIZE
from edge_runtime.inference.manifest import ModelSpec
from export.families import PARENT_AND_CHILD
from training.data.datasets import DataSet, Sample

FAMILIES_PER_ALBUM = 6
LOW_CHANCE = 0.3  # A second operating point, below the default one, that trades precision for recall.
FACE_SPACING = 200.0  # Pixels. FIW gives no boxes, so the faces of a photo are put in a row, without overlap.


def score_trees(data: DataSet, faces: Mapping[Path, Face], spec: ModelSpec, scratch: Path) -> dict[str, float]:
    """Return the precision, the recall and the mean chance of the suggested links, each from 0 to 1.

    The albums have no dates, and their people have been put right.
    """
    families = np.random.default_rng(0).permutation(sorted({str(sample.family) for sample in data.samples}))
    true_links = {frozenset((each.first, each.second)) for each in data.relations if each.kind in PARENT_AND_CHILD}
    link_chances = []
    link_is_true = []
    findable = 0
    for start in range(0, len(families), FAMILIES_PER_ALBUM):
        album = [sample for sample in data.samples if sample.family in families[start : start + FAMILIES_PER_ALBUM]]
        with Library(scratch / f"album-{start}.db") as library:
            names = _fill(library, album, faces, spec)
            links = [link for family in library.families(LOW_CHANCE) for link in family.links if link.kind == "parent"]
        present = set(names.values())
        findable += sum(link <= present for link in true_links)
        link_chances += [link.chance for link in links]
        link_is_true += [frozenset((names[link.first], names[link.second])) in true_links for link in links]

    chances = np.array(link_chances, float)
    right = np.array(link_is_true)
    shares = {}
    for title, min_chance in {
        "shown by default": MIN_PARENT_CHANCE,
        f"from a chance of {LOW_CHANCE}": LOW_CHANCE,
    }.items():
        shown = chances >= min_chance
        shares[f"parent links {title}: precision"] = right[shown].mean()
        shares[f"parent links {title}: recall"] = right[shown].sum() / findable
        shares[f"parent links {title}: mean chance"] = chances[shown].mean()
    return shares


def _fill(library: Library, album: Sequence[Sample], faces: Mapping[Path, Face], spec: ModelSpec) -> dict[int, str]:
    """Store an album with each face given to its true person. Return FIW's name for each person's id."""
    photos = defaultdict(list)
    for sample in album:
        photos[sample.photo].append(sample)
    filler = Filler(library, spec)
    stored = []
    for samples in photos.values():
        filler.add([_placed(faces[sample.path], place) for place, sample in enumerate(samples)])
        stored += samples

    face_ids = defaultdict(list)
    for face, sample in zip(library.faces(), stored, strict=True):
        face_ids[str(sample.person)].append(face.id)
    return {library.split(ids): name for name, ids in face_ids.items()}


def _placed(face: Face, place: int) -> Face:
    left = FACE_SPACING * place
    return replace(face, box=(left, 0, left + CROP_SIZE, CROP_SIZE))
