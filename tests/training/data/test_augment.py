from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge_runtime.faces.align import TEMPLATE
from training.data.augment import Augmenter, as_old_print, darken
from training.data.crops import Crop
from training.data.datasets import Sample
from training.data.occlusion import wear_glasses, wear_mask

SKIN = np.full((112, 112, 3), (255, 0, 255), np.uint8)  # No mask or lens has this colour.
seeds = st.integers(0, 2**32).map(np.random.default_rng)


def covered_landmarks(face):
    columns, rows = TEMPLATE.round().astype(int).T
    return (np.abs(face[rows, columns].astype(int) - SKIN[0, 0]).max(axis=1) > 15).tolist()


@given(seeds)
def test_a_mask_covers_the_nose_and_mouth_and_sunglasses_the_eyes(rng):
    assert covered_landmarks(wear_mask(SKIN, rng)) == [False, False, True, True, True]
    assert covered_landmarks(wear_glasses(SKIN, rng, tinted=True)) == [True, True, False, False, False]
    assert covered_landmarks(wear_glasses(SKIN, rng, tinted=False)) == [False] * 5


@pytest.mark.parametrize("light", [as_old_print, darken])
@given(seeds)
def test_light_never_wraps_around(light, rng):
    ramp = np.broadcast_to(np.linspace(0, 255, 112).astype(np.uint8)[:, None, None], (112, 112, 3))
    bands = light(ramp.copy(), rng).reshape(4, -1).mean(axis=1)
    assert (np.diff(bands) > 0).all()


@given(seeds)
def test_a_stored_crop_is_left_as_it_is(rng):
    stored = rng.integers(0, 256, (112, 112, 4), np.uint8)
    crops = [Crop(stored.copy(), Sample(Path(), masked=True))]
    face = Augmenter(crops)(crops[0], rng, occlude=True)
    assert (face.shape, face.dtype, np.array_equal(crops[0].pixels, stored)) == ((112, 112, 3), np.uint8, True)
