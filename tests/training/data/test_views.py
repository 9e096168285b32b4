from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
import tf_keras as keras

from training.data import views
from training.data.augment import Augmenter
from training.data.crops import Corpus, Crop
from training.data.datasets import Sample
from training.data.views import ViewBatches, reshaped
from training.engine.losses import human_loss
from training.stages.distil import Imitation


def even(colour, **labels):
    return Crop(np.full((112, 112, 4), (*colour, 255), np.uint8), Sample(Path("x"), **labels))


def test_the_mentor_sees_each_face_clear_and_with_the_right_label(monkeypatch):
    monkeypatch.setattr(views, "BLENDED", 0)
    monkeypatch.setattr(views, "NON_FACES", 0.2)
    faces = [even((200, 0, 0), age=30), even((0, 200, 0), framing="scene"), even((9, 9, 9), masked=True)]
    corpus = Corpus(faces, [], [], non_faces=[even((0, 0, 200), framing="faceless")])
    batch = ViewBatches(corpus, Augmenter(faces))(np.random.default_rng(0), 64)
    seen = {
        (*clear.mean(axis=(0, 1)).tolist(), str(human)) for clear, human in zip(batch.clear, batch.human, strict=True)
    }
    assert seen == {(200, 0, 0, "1.0"), (0, 200, 0, "nan"), (0, 0, 200, "0.0")}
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


def test_what_is_not_a_face_teaches_only_that():
    face = keras.Input((112, 112, 3))
    colour = keras.layers.GlobalAveragePooling2D()(face)
    sizes = {"age": 101, "gender": 1, "identity": 8, "kinship": 8}
    student = keras.Model(
        face, {name: keras.layers.Dense(size)(colour) for name, size in (sizes | {"human": 1}).items()}
    )
    wanted = {name: tf.random.stateless_normal((1, size), (0, size)) for name, size in sizes.items()}
    for human, taught in ((1.0, 6), (np.nan, 5), (0.0, 1)):
        losses = Imitation(student)(
            tf.constant(1.0), tf.zeros((1, 112, 112, 3), tf.uint8), tf.constant([human]), wanted
        )
        assert sum(float(loss) > 1e-6 for loss in losses.values()) == taught


def test_an_owner_among_the_pets_costs_little_more_for_being_plainly_human():
    doubtful, plain, plainer = (float(human_loss(tf.constant([logit]), tf.zeros(1))) for logit in (0.0, 9.0, 15.0))
    assert doubtful < plain == pytest.approx(plainer, abs=0.05)
