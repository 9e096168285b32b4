"""The prototypes for age progression: `python -m training.prototypes --help`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

import click
import cv2
import numpy as np
from scipy.spatial import Delaunay
from scipy.stats import rankdata
from tqdm import tqdm

from edge_runtime.arrays import Floats, Indices, Pixels
from edge_runtime.cli import shell
from edge_runtime.errors import KinlensError
from edge_runtime.faces.ageing.atlas import HEIGHT, LANDMARKS, WIDTH, Atlas, frontal, ringed
from edge_runtime.faces.ageing.prototypes import FILE, UNIT, Prototype, key
from edge_runtime.faces.ageing.skin import bands, has_glasses
from edge_runtime.faces.ageing.tones import blur, lightness, logarithm, ramp, sampled
from edge_runtime.faces.align import similarity, transform
from edge_runtime.faces.cropping import FaceCropper
from edge_runtime.faces.detectors.mesh import landmarks_of
from edge_runtime.parallel import map_on_threads
from edge_runtime.photo.photo import Photo
from training.data.crops import main_face
from training.data.datasets import Sample, aaf, utkface

GROUPS = ((1, 3), (4, 8), (9, 14), (15, 20), (22, 28), (32, 40), (44, 53), (56, 65), (67, 77), (78, 95))  # ages
CANDIDATES, AVERAGED, LINED = 600, 240, 64  # faces of a group: at most, at most, and exactly
MOST_TURN, SMILE, MOST_GAPE = np.radians(18), 4, 20  # and the gaps between the lips, in the atlas
ROUNDS, MOST_BOOST = 4, 4
GRID = np.mgrid[:HEIGHT, :WIDTH][::-1].transpose(1, 2, 0).astype(np.float32)

Meshed = tuple[Sample, Floats]


def meshes(samples: Sequence[Sample]) -> list[Meshed]:
    def find(cropper: FaceCropper, sample: Sample) -> Floats | None:
        faces = cropper.detector.detect(photo := Photo(sample.path))
        return (
            cropper.mesh.vertices(photo.pixels(), faces[main_face([f.box for f in faces], photo.size)])
            if faces
            else None
        )

    found = tqdm(map_on_threads(find, samples, lambda: FaceCropper("short")), "meshes", len(samples), disable=None)
    return [(sample, mesh) for sample, mesh in zip(samples, found, strict=True) if mesh is not None]


def build(faces: list[Meshed], output: Path) -> None:
    average = np.mean([_upright(mesh) for _, mesh in faces[:: len(faces) // 3000 + 1]], axis=0)
    atlas = Atlas(average, Delaunay(ringed(average)).simplices)
    faces = [faces[place] for place in np.random.default_rng(0).permutation(len(faces))]
    genders = list(map_on_threads(lambda _, male: _lifetime(atlas, faces, male), (False, True), object))
    stored: dict[str, Any] = {
        key(part, bool(male), group): np.round(getattr(prototype, part) / unit).astype(np.int16)
        for male, life in enumerate(genders)
        for group, prototype in enumerate(life)
        for part, unit in UNIT.items()
    }
    np.savez_compressed(output, average=average, triangles=atlas.triangles, ages=np.mean(GROUPS, axis=1), **stored)


def _lifetime(atlas: Atlas, faces: list[Meshed], male: bool) -> list[Prototype]:
    """From the oldest down: each group's lines start from the next one's, so that they lie in the same places."""
    life, guide = list[Prototype](), None
    for youngest, oldest in tqdm(GROUPS[::-1], "prototypes", disable=None):
        own = [
            (s, mesh)
            for s, mesh in faces
            if s.male == male and youngest <= (s.age or 0) <= oldest and _is_fit(atlas, mesh)
        ]
        own = own[:CANDIDATES]
        pictures = np.array([atlas.unwrap(Photo(sample.path).pixels(), mesh) for sample, mesh in own])
        clean, merits = _judge(atlas, pictures, (youngest + oldest) / 2) if own else (np.zeros(0, int), np.zeros(0))
        if len(clean) < LINED:
            raise KinlensError(f"too few clear {'male' if male else 'female'} faces aged {youngest} to {oldest}")
        best = clean[np.argsort(-merits[clean])][:AVERAGED]
        shapes = np.array([frontal(own[place][1], atlas.shape) for place in best])
        smiling = shapes[:, 14, 1] - shapes[:, 13, 1] > SMILE  # half of every group, whatever its habits
        shares = (0.5 / np.where(smiling, smiling.sum(), (~smiling).sum())).astype(np.float32)
        look, lines, spread, guide = _textures(atlas, pictures[best], shares, guide)
        life.insert(
            0, Prototype((youngest + oldest) / 2, np.average(shapes, axis=0, weights=shares), look, lines, spread)
        )
    return life


def _upright(mesh: Floats) -> Floats:
    matrix = similarity(landmarks_of(mesh), LANDMARKS)
    return np.column_stack([transform(mesh[:, :2], matrix), mesh[:, 2] * np.hypot(*matrix[0, :2])])


def _is_fit(atlas: Atlas, mesh: Floats) -> bool:
    return atlas.turn(mesh) < MOST_TURN and bool(np.linalg.norm(mesh[14] - mesh[13]) < MOST_GAPE * atlas.scale(mesh))


def _judge(atlas: Atlas, pictures: Pixels, age: float) -> tuple[Indices, Floats]:
    """Those in colour, without glasses, grain or lettering; and a merit for being sharp, and as lined as the age is."""
    skin, features, marks = (atlas.skin > 0.9) & (atlas.fringe < 0.1), atlas.features > 0.5, []
    for picture in pictures:
        logs = logarithm(picture[..., :3])
        fine, middle, _ = bands(lightness(logs), 1)
        rough = np.median(abs(middle[skin])) + 1e-6
        marks.append(
            (
                has_glasses(logs),
                np.ptp(atlas.tone(logs)),
                np.median(abs(fine[skin])) / rough,
                np.percentile(abs(middle[skin]), 99) / rough,
                fine[features].std() / (middle[features].std() + 1e-6),
                rough,
            )
        )
    glasses, colour, *ranked = np.array(marks).T
    grain, lettering, sharpness, roughness = rankdata(ranked, axis=1) / len(pictures)
    clean = np.flatnonzero((glasses == 0) & (colour > 0.1) & (grain < 0.92) & (lettering < 0.9))
    return clean, sharpness + roughness * np.interp(age, (15, 35, 60), (-0.7, 0, 1.5))


def _textures(
    atlas: Atlas, pictures: Pixels, shares: Floats, guide: Floats | None
) -> tuple[Floats, Floats, Floats, Floats]:
    logs = np.array([each - atlas.tone(each) for each in (logarithm(picture[..., :3]) for picture in pictures)])
    seen = np.array([blur(cv2.erode(each[..., 3], np.ones((7, 7))).astype(np.float32), 2) for each in pictures])
    weights = seen * np.array([atlas.bare(each) for each in logs]) + 1e-3
    look = _mean(logs, (weights * shares[:, None, None])[..., None])
    lights, plain = np.array([lightness(each) for each in logs]), lightness(look)
    spread = blur(_mean(np.abs([np.dstack(bands(each - plain, 1)) for each in lights]), weights[..., None]), 4)

    details = np.array([each - blur(each, 3.5) for each in lights[:LINED]])
    guide = _mean(details, weights[:LINED]) if guide is None else guide
    for _ in range(ROUNDS):  # each face's wrinkles are drawn to those of the average, which deepens them
        flows = np.array([_flow(guide, each) for each in details])
        places = GRID + flows - flows.mean(axis=0)
        moved = np.array(list(map(sampled, details, places, strict=True)))
        guide = _mean(moved, weights[:LINED])
    lines = np.zeros_like(guide)
    for band, usual in zip(bands(guide - plain + blur(plain, 3.5), 1)[:2], spread.transpose(2, 0, 1), strict=False):
        lines += band * np.clip(usual / (blur(abs(band), 5) + 1e-4), 1, MOST_BOOST)
    level = cv2.GaussianBlur(lines, (0, 1), 3) * 1.3  # upright lines on the forehead are stray hair
    lines += (level - lines) * ramp(GRID[..., 1], 80, 66)
    return (
        look * (blur(atlas.face, 5) > 0.01)[..., None],
        lines * (atlas.face > 0),
        cast(Floats, cv2.resize(spread, None, fx=0.25, fy=0.25)),
        guide,
    )


def _flow(guide: Floats, detail: Floats) -> Floats:
    first, second = (
        (128 + 45 * x / (blur(abs(x), 6) + 0.004)).clip(0, 255).astype(np.uint8)
        for x in (blur(guide, 0.8), blur(detail, 0.8))
    )
    flow = cv2.calcOpticalFlowFarneback(first, second, np.zeros(GRID.shape, np.float32), 0.5, 2, 15, 3, 5, 1.1, 0)
    return blur(cast(Floats, flow).clip(-7, 7), 2.5)


def _mean(values: Floats, weights: Floats) -> Floats:
    mean: Floats = (values * weights).sum(axis=0) / weights.sum(axis=0)
    return mean


@click.command()
@click.option("--data", type=click.Path(exists=True, file_okay=False, path_type=Path), required=True)
@click.option(
    "--output", type=click.Path(dir_okay=False, path_type=Path), default=FILE, help="[default: the shipped file]"
)
def main(data: Path, output: Path) -> None:
    """Average the faces of UTKFace and All-Age-Faces, by gender and age."""
    cv2.setNumThreads(1)
    if not (samples := [sample for read in (utkface, aaf) for sample in read(data).samples if not sample.held_out]):
        raise KinlensError(f"{data} holds neither UTKFace nor All-Age-Faces")
    build(meshes(samples), output)


if __name__ == "__main__":
    shell.run(main, "python -m training.prototypes")
