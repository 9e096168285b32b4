"""Cut a data set's faces once, by the runtime's own detection and alignment, and keep them on disk."""

import hashlib
import sys
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from edge_runtime.arrays import Pixels
from edge_runtime.errors import KinlensError, PhotoError
from edge_runtime.faces.align import CROP_SIZE, TEMPLATE, similarity, warp
from edge_runtime.faces.detection import Detection
from edge_runtime.faces.finder import FaceFinder
from edge_runtime.parallel import map_on_threads
from edge_runtime.photo.photo import Photo
from training.datasets import DataSet, Sample

SMALLEST_SCENE_FACE = 28  # pixels


@dataclass(frozen=True)
class Crop:
    pixels: Pixels  # RGBA; alpha is 0 where the crop reaches beyond its photo
    sample: Sample


@dataclass(frozen=True)
class Corpus:
    train: list[Crop]
    held_out: list[Crop]
    relations: list[tuple[str, str]]


def load_corpus(sets: list[DataSet], cache: Path) -> Corpus:
    crops = [crop for data in sets for crop in _cached_crops(data.samples, cache)]
    return Corpus(
        train=[crop for crop in crops if not crop.sample.held_out],
        held_out=[crop for crop in crops if crop.sample.held_out],
        relations=[pair for data in sets for pair in data.relations],
    )


def _cached_crops(samples: list[Sample], cache: Path) -> list[Crop]:
    files = [(str(sample.path.resolve()), sample.framing, sample.path.stat().st_mtime_ns) for sample in samples]
    key = hashlib.sha256(repr(files).encode()).hexdigest()[:16]
    pixels_file, owners_file = cache / f"{key}.npy", cache / f"{key}-owners.npy"
    if not owners_file.exists():
        jobs = map_on_threads(_cut, samples, FaceFinder)
        cuts = list(tqdm(jobs, "cutting faces", total=len(samples), disable=None))
        if not any(cuts):
            raise KinlensError(f"no face found in {samples[0].path} or the photos listed with it")
        cache.mkdir(parents=True, exist_ok=True)
        np.save(pixels_file, np.stack([crop for cut in cuts for crop in cut]))
        np.save(owners_file, np.repeat(np.arange(len(cuts)), [len(cut) for cut in cuts]))
        if missed := sum(not cut for cut in cuts):
            print(f"no face in {missed} of {len(samples)} photos", file=sys.stderr)
    pixels = np.asarray(np.load(pixels_file, mmap_mode="r"))
    return [Crop(crop, samples[owner]) for crop, owner in zip(pixels, np.load(owners_file), strict=True)]


def _cut(finder: FaceFinder, sample: Sample) -> list[Pixels]:
    try:
        pixels = Photo(sample.path).pixels()
    except PhotoError as error:
        print(f"passed over {error}", file=sys.stderr)
        return []
    if sample.framing == "aligned":
        matrices = [np.eye(2, 3) * CROP_SIZE / len(pixels)]
    else:
        faces = finder.find(pixels)
        if sample.framing == "portrait":
            faces = [main_face(faces, pixels)] if faces else []
        else:
            faces = [face for face in faces if face.size >= SMALLEST_SCENE_FACE]
        matrices = [similarity(face.keypoints, TEMPLATE) for face in faces]
    inside = np.full(pixels.shape[:2], 255, np.uint8)
    square = (CROP_SIZE, CROP_SIZE)
    return [np.dstack([warp(pixels, m, CROP_SIZE), cv2.warpAffine(inside, m, square)]) for m in matrices]


def main_face(faces: list[Detection], pixels: Pixels) -> Detection:
    """The face that a portrait is of: large, and near the centre."""
    centre = np.array(pixels.shape[1::-1]) / 2
    return max(faces, key=lambda face: face.size - np.linalg.norm(face.box.reshape(2, 2).mean(axis=0) - centre))
