from pathlib import Path

import numpy as np

from training.data import views
from training.data.augment import Augmenter
from training.data.crops import Corpus, Crop
from training.data.datasets import Sample
from training.data.views import ViewBatches, reshaped


def even(colour, **labels):
    return Crop(np.full((112, 112, 4), (*colour, 255), np.uint8), Sample(Path("x"), **labels))


def test_the_mentor_sees_each_face_clear_and_never_a_real_mask(monkeypatch):
    monkeypatch.setattr(views, "BLENDED", 0)
    faces = [even((200, 0, 0), age=30), even((0, 200, 0), framing="scene"), even((9, 9, 9), masked=True)]
    batch = ViewBatches(Corpus(faces, [], []), Augmenter(faces))(np.random.default_rng(0), 64)
    assert set(map(tuple, batch.clear.mean(axis=(1, 2)).tolist())) == {(200, 0, 0), (0, 200, 0)}
    assert 0.5 < (batch.hard != batch.clear).any(axis=(1, 2, 3)).mean() < 1


def test_both_views_face_the_same_way():
    lit_from_the_left = even((0, 0, 0), age=30)
    lit_from_the_left.pixels[:, :56, :3] = 255
    faces = [lit_from_the_left]
    batch = ViewBatches(Corpus(faces, [], []), Augmenter(faces))(np.random.default_rng(0), 64)
    clear, hard = (
        view[:, :30, :40].mean(axis=(1, 2, 3)) > view[:, :30, 72:].mean(axis=(1, 2, 3)) for view in batch[:2]
    )
    assert np.array_equal(clear, hard)
    assert 16 < clear.sum() < 48


def test_reshaping_moves_each_part_a_few_pixels():
    places = np.dstack([*np.indices((112, 112)), np.zeros((112, 112))]).astype(np.uint8)
    shifts = reshaped(places, np.random.default_rng(0)).astype(int) - places
    assert 0.3 < np.abs(shifts).mean() < np.abs(shifts).max() < 8
