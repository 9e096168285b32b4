from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

from training.augment import Augmenter
from training.batches import LabelledBatches
from training.crops import Corpus, Crop
from training.datasets import Relation, Sample
from training.losses import contrastive_loss, group_losses


def test_bonds_follow_people_and_relations_but_never_one_picture():
    who = [("mum", "a", "1"), ("mum", "a", "2"), ("son", "a", "1"), ("dad", "a", "3"), ("other", "b", "4")]
    samples = [Sample(Path(), person=person, family=family, photo=photo) for person, family, photo in who]
    crops = [Crop(np.full((112, 112, 4), 255, np.uint8), sample) for sample in samples]
    batches = LabelledBatches(Corpus(crops, [], [Relation("mum", "son")], []), Augmenter(crops), paired=True)
    same, related = batches._bonds(samples)
    assert same[0].tolist() == [0, 1, -1, -1, -1]
    assert related[2].tolist() == [0, 1, 0, 0, -1]
    assert [part.shape for part in batches(np.random.default_rng(0), 8)] == [
        (8, 112, 112, 3),
        (8,),
        (8,),
        (8, 8),
        (8, 8),
    ]


def test_only_a_near_stranger_costs():
    bonds = tf.constant([[0, 1, -1], [1, 0, -1], [-1, -1, 0]], tf.int8)
    far, near = (tf.constant([[1.0, 0], [1, 0], third]) for third in ([-1, 0], [1, 0]))
    assert [float(contrastive_loss(each, bonds, 10)) for each in (far, near)] == pytest.approx([0, np.log(2)], abs=1e-4)


def test_age_groups_overlap():
    alike = tf.ones((2, 4))
    costs = [
        float(group_losses(alike, tf.constant(ages))["groups"]) for ages in ([29.0, 30], [25.0, 45], [25.0, np.nan])
    ]
    assert (costs[0], costs[1] > 0, costs[2]) == (0, True, 0)
