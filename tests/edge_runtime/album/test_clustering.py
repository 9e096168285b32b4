import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, linkage

from edge_runtime.album import clustering
from edge_runtime.album.clustering import Group, cluster
from edge_runtime.arrays import unit

seeds = st.integers(0, 10**6)


def groups(vectors, photos=None, weight=1):
    photos = range(len(vectors)) if photos is None else photos
    return [Group(vector, weight, {photo}, [n]) for n, (vector, photo) in enumerate(zip(vectors, photos, strict=True))]


def partition(found):
    return sorted(sorted(group.faces) for group in found)


@given(seeds, st.integers(2, 60), st.floats(0.1, 0.9))
def test_it_is_average_linkage(seed, count, threshold):
    vectors = unit(np.random.default_rng(seed).normal(size=(count, 4)))
    labels = fcluster(linkage(vectors, "average", "cosine"), 1 - threshold, "distance")
    assert partition(cluster([], groups(vectors, weight=2), threshold)) == sorted(
        np.flatnonzero(labels == n).tolist() for n in set(labels)
    )


@given(seeds)
def test_no_one_is_twice_in_a_photo_and_no_face_is_lost(seed):
    rng = np.random.default_rng(seed)
    photos = rng.integers(12, size=50)
    faces = groups(unit(rng.normal(size=(50, 3))), photos)
    found = partition(cluster(cluster([], faces[:25], 0.3), faces[25:], 0.3))
    assert all(len(set(photos[group])) == len(group) for group in found)
    assert sorted(face for group in found for face in group) == list(range(50))


def test_batches_find_the_same_people(monkeypatch):
    monkeypatch.setattr(clustering, "BATCH", 7)
    rng = np.random.default_rng(0)
    vectors = unit(np.tile(rng.normal(size=(10, 64)), (9, 1)) + rng.normal(0, 0.5, (90, 64)))
    assert partition(cluster([], groups(vectors), 0.5)) == [list(range(person, 90, 10)) for person in range(10)]


def test_a_weak_likeness_joins_a_person_but_does_not_make_one():
    face, alike = np.array([1.0, 0]), np.array([0.3, 0.954])
    assert partition(cluster([], groups([face, alike]), 0.26)) == [[0], [1]]
    assert partition(cluster([], groups([face, face, alike]), 0.26)) == [[0, 1, 2]]


def test_named_people_stay_apart():
    twins = [Group(np.ones(1), 1, set(), people=[n], name=name) for n, name in enumerate(("Ann", "Bea"))]
    assert sorted(group.name for group in cluster(twins, groups(np.ones((1, 1))), 0.5)) == ["Ann", "Bea"]
