from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

from training.data import things
from training.data.augment import Augmenter
from training.data.crops import Corpus, Crop
from training.data.datasets import Sample
from training.engine.losses import human_loss


def grey(level, is_detected=True, **labels):
    return Crop(np.full((112, 112, 4), level, np.uint8), Sample(Path("x"), **labels), is_detected)


def test_small_sets_and_the_detectors_mistakes_come_as_often_as_the_rest(monkeypatch):
    monkeypatch.setattr(things, "AS_CUT", 1)
    faces = [grey(10, source="portraits")] * 50 + [grey(20, source="crowds")]
    non_faces = [grey(30, framing="faceless")] + [grey(40, is_detected=False, framing="faceless")] * 50
    batch = things.ThingBatches(Corpus(faces, [], [], non_faces), Augmenter(faces))(np.random.default_rng(0), 400)
    levels = np.rint(batch.crops.mean(axis=(1, 2, 3)) * 128 + 128)
    assert np.array_equal(batch.human, levels < 25)
    shares = [np.mean(levels == level) for level in (10, 20, 30, 40)]
    assert shares == pytest.approx([0.325, 0.325, 0.175, 0.175], abs=0.06)


def test_an_owner_among_the_pets_costs_little_more_for_being_plainly_human():
    doubtful, plain, plainer = (float(human_loss(tf.constant([logit]), tf.zeros(1))) for logit in (0.0, 9.0, 15.0))
    assert doubtful < plain == pytest.approx(plainer, abs=0.05)
