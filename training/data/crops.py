"""Cut a data set's faces once, by the runtime's own detection and alignment, and keep them on disk."""

import hashlib
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import ArrayLike
from tqdm import tqdm

from edge_runtime.arrays import Floats, Pixels
from edge_runtime.errors import KinlensError, PhotoError
from edge_runtime.faces.align import CROP_SIZE, TEMPLATE, similarity, warp, window
from edge_runtime.faces.cropping import FaceCropper
from edge_runtime.parallel import map_on_threads
from edge_runtime.photo.photo import Photo
from edge_runtime.photo.picture import Picture
from training.data.datasets import RESEARCH_SETS, DataSet, Relation, Sample
from training.data.folder import labelled_folder
from training.recipe import Run

SETS = RESEARCH_SETS | {"folder": labelled_folder}
SMALLEST_SCENE_FACE = 28  # With fewer pixels, a face has little to teach.


@dataclass(frozen=True)
class Crop:
    """One aligned face, and the sample that it was cut from."""

    pixels: Pixels  # 112 x 112 x 4. Alpha is 0 where the crop reaches beyond its photo.
    sample: Sample
    is_detected: bool = True  # It is false for a part of a faceless photo that was cut at random.


@dataclass(frozen=True)
class Corpus:
    """All the crops of a run."""

    train: list[Crop]
    held_out: list[Crop]
    relations: list[Relation]
    non_faces: list[Crop] = field(default_factory=list)  # Those for training, and those that are held out.


def load_sets(run: Run) -> list[DataSet]:
    """Read the labels of each data set that the recipe names."""
    sets = []
    for name in run.recipe.sets:
        if name not in SETS:
            raise KinlensError(f"no data set {name}: the recipe may name {', '.join(SETS)}")
        sets.append(SETS[name](run.data))
        if not sets[-1].samples:
            raise KinlensError(f"{run.data} does not hold the data set {name}")
    return sets


def load_corpus(run: Run) -> Corpus:
    """Return the run's faces. They are cut the first time, and read from the run's folder after that."""
    sets = load_sets(run)
    crops = []
    for name, data in zip(run.recipe.sets, sets, strict=True):
        crops += _cached_crops([replace(sample, source=name) for sample in data.samples], run.folder / "crops")
    faces = [crop for crop in crops if crop.sample.framing != "faceless"]
    if all(crop.sample.held_out for crop in faces):
        raise KinlensError(f"{run.data} has too few faces: all of them fall in the tenth that is held out")
    return Corpus(
        train=[crop for crop in faces if not crop.sample.held_out],
        held_out=[crop for crop in faces if crop.sample.held_out],
        relations=[pair for data in sets for pair in data.relations],
        non_faces=[crop for crop in crops if crop.sample.framing == "faceless"],
    )


def _cached_crops(samples: list[Sample], cache: Path) -> list[Crop]:
    """Return the crops of these samples, mapped from a file. A change to any photo cuts them all again."""
    files = [(str(sample.path.resolve()), sample.framing, sample.path.stat().st_mtime_ns) for sample in samples]
    key = hashlib.sha256(repr(files).encode()).hexdigest()[:16]
    pixels_file = cache / f"{key}.npy"
    owners_file = cache / f"{key}-owners.npy"  # It gives the sample of each crop, and is written last.
    if not owners_file.exists():
        jobs = map_on_threads(_cut, samples, FaceCropper)
        cuts = list(tqdm(jobs, "cutting faces", total=len(samples), disable=None))
        if not any(cuts):
            raise KinlensError(f"no face found in {samples[0].path} or the photos listed with it")
        cache.mkdir(parents=True, exist_ok=True)
        np.save(pixels_file, np.stack([crop for cut in cuts for crop in cut]))
        np.save(owners_file, np.repeat(np.arange(len(cuts)), [len(cut) for cut in cuts]))
        if missed := sum(not cut for cut in cuts):
            print(f"no face in {missed} of {len(samples)} photos", file=sys.stderr)
    pixels = np.asarray(np.load(pixels_file, mmap_mode="r"))
    owners = np.load(owners_file)
    is_last_of_photo = np.append(owners[1:] != owners[:-1], True)
    return [
        Crop(crop, samples[owner], is_detected=not (is_last and samples[owner].framing == "faceless"))
        for crop, owner, is_last in zip(pixels, owners, is_last_of_photo, strict=True)
    ]


def _cut(cropper: FaceCropper, sample: Sample) -> list[Pixels]:
    try:
        pixels = Photo(sample.path).pixels()
    except PhotoError as error:
        print(f"passed over {error}", file=sys.stderr)
        return []
    if sample.framing == "aligned":
        matrices: list[Floats] = [np.eye(2, 3) * CROP_SIZE / len(pixels)]
    else:
        faces = [face for face, _ in cropper.crop(Picture(pixels))]
        if sample.framing == "portrait":
            faces = [faces[main_face([face.box for face in faces], pixels.shape[1::-1])]] if faces else []
        elif sample.framing == "scene":
            faces = [face for face in faces if face.size >= SMALLEST_SCENE_FACE]
        matrices = [similarity(face.keypoints, TEMPLATE) for face in faces]
        if sample.framing == "faceless":  # The detector's mistakes are few, so any part of the photo comes last.
            matrices.append(_random_window(pixels))
    inside = np.full(pixels.shape[:2], 255, np.uint8)
    square = (CROP_SIZE, CROP_SIZE)
    return [np.dstack([warp(pixels, m, CROP_SIZE), cv2.warpAffine(inside, m, square)]) for m in matrices]


def _random_window(pixels: Pixels) -> Floats:
    """Return the matrix that cuts a square, of any tilt and size, from the photo. The photo is its seed."""
    rng = np.random.default_rng(int(pixels.sum()))
    height, width = pixels.shape[:2]
    centre = rng.uniform(0.3, 0.7, 2) * (width, height)
    return window(centre, rng.uniform(0.12, 0.6) * min(width, height), rng.normal(0, 0.5), CROP_SIZE)


def main_face(boxes: ArrayLike, size: tuple[int, ...]) -> int:
    """Return which face a portrait of this width and height is of: a large one, near the centre."""
    starts, ends = np.hsplit(np.asarray(boxes), 2)
    return int(np.argmax((ends - starts).max(axis=1) - np.linalg.norm(starts + ends - size, axis=1) / 2))
