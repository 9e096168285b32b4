from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

from training.data.augment import Augmenter
from training.data.batches import Anchors, LabelledBatches
from training.data.crops import Corpus, Crop
from training.data.datasets import Relation, Sample, age_group_of, fairface
from training.engine.losses import age_losses, contrastive_loss, group_losses


def batches_of(samples, relations=(), looks=None):
    """A face's anchor is its place among the samples."""
    crops = [Crop(np.full((112, 112, 4), 255, np.uint8), sample) for sample in samples]
    places = np.arange(len(samples), dtype=np.float32)[:, None]
    anchors = Anchors({"identity": places, "kinship": places}, looks or {})
    return LabelledBatches(Corpus(crops, [], list(relations)), Augmenter(crops), anchors)


def test_bonds_follow_people_and_relations_but_never_one_picture():
    who = [("mum", "a", "1"), ("mum", "a", "2"), ("son", "a", "1"), ("dad", "a", "3"), ("other", "b", "4")]
    samples = [Sample(Path(), person=person, family=family, photo=photo) for person, family, photo in who]
    batches = batches_of(samples, [Relation("mum", "son")])
    same, related = batches._bonds(samples)
    assert same[0].tolist() == [0, 1, -1, -1, -1]
    assert related[2].tolist() == [0, 1, 0, 0, -1]
    batch = batches(np.random.default_rng(0), 16)
    assert (batch.faces.shape, batch.age_bounds.shape, batch.related.shape) == ((16, 112, 112, 3), (16, 2), (4, 4))


def test_the_relatives_of_a_batch_share_a_look():
    samples = [Sample(Path(), person=f"{family}{n}", family=family) for family in "abcd" for n in range(2)]
    relations = [Relation(f"{family}0", f"{family}1") for family in "abcd"]
    looks = {"a": "north", "b": "north", "c": "south", "d": "south"}
    batches, seen = batches_of(samples, relations, looks), set()
    for seed in range(8):
        places = batches(np.random.default_rng(seed), 64).identity[:12, 0].astype(int)
        seen.add(frozenset(looks[samples[place].family] for place in places))
    assert seen == {frozenset(["north"]), frozenset(["south"])}


def test_labels_and_anchors_stay_with_their_face_and_a_real_mask_is_never_drawn():
    samples = [Sample(Path(), masked=True), Sample(Path(), age=7), Sample(Path(), age_group=(20, 29))]
    batch = batches_of(samples)(np.random.default_rng(0), 32)
    assert {tuple(row) for row in np.hstack([batch.identity, batch.age_bounds]).tolist()} == {(1, 7, 7), (2, 20, 29)}


def test_any_age_within_its_group_costs_nothing_and_a_far_miss_costs_most():
    def costs(guess):
        losses = age_losses(30 * tf.one_hot([guess], 101), tf.constant([[20.0, 29]]))
        return float(losses["age"]), float(losses["ordinal"])

    assert [*costs(20), *costs(29)] == pytest.approx([0] * 4, abs=1e-3)
    assert [costs(guess)[1] for guess in (17, 32, 60)] == pytest.approx([0.9, 0.9, 9.3], abs=0.01)
    assert 0 < costs(32)[0] < costs(60)[0]


def test_fairface_gives_groups_for_the_faces_that_are_there(tmp_path):
    (tmp_path / "FairFace/val").mkdir(parents=True)
    (tmp_path / "FairFace/val/2.jpg").touch()
    rows = ["file,age,gender,race,service_test", "val/1.jpg,3-9,Male,A,True", "val/2.jpg,more than 70,Female,B,True"]
    (tmp_path / "FairFace/fairface_label_val.csv").write_text("\n".join(rows))
    (sample,) = fairface(tmp_path, "val").samples
    assert (sample.age, sample.age_bounds, sample.male, sample.look) == (None, (70, 100), False, "B")
    assert age_group_of([0, 2.4, 2.6, 19.4, 19.6, 100]).tolist() == [0, 0, 1, 2, 3, 8]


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
