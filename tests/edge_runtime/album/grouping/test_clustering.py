import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from edge_runtime.album.grouping import clustering
from edge_runtime.album.grouping.clustering import Linker
from edge_runtime.album.grouping.groups import Groups
from edge_runtime.arrays import unit
from edge_runtime.faces.births import face_births


def link(vectors, threshold, photos=None, years=np.nan):
    ones = np.ones(len(vectors))
    marks = [{photo} for photo in (range(len(ones)) if photos is None else photos)]
    groups = Groups.of_faces(vectors, ones, face_births(ones * years, ones * 20, ones * 8), marks)
    linker = Linker(groups, threshold)
    return linker.link(np.arange(len(ones))), linker


@given(st.integers(0, 10**6))
def test_no_one_is_twice_in_a_photo_and_no_merge_is_left(seed):
    rng = np.random.default_rng(seed)
    photos = rng.integers(12, size=50)
    roots, linker = link(unit(rng.normal(size=(50, 3))), 0.3, photos, rng.uniform(1990, 2020, 50))
    assert len(set(zip(roots, photos, strict=True))) == 50
    left = np.unique(roots)
    margins = linker.margins(left[:, None], left, linker.groups.centroids(left) @ linker.groups.centroids(left).T)
    assert all(set(photos[roots == left[a]]) & set(photos[roots == left[b]]) for a, b in np.argwhere(margins > 1e-5))


def test_batches_find_the_same_people(monkeypatch):
    monkeypatch.setattr(clustering, "BATCH_SIZE", 7)
    rng = np.random.default_rng(0)
    roots, _ = link(unit(np.tile(rng.normal(size=(10, 64)), (9, 1)) + rng.normal(0, 0.5, (90, 64))), 0.5)
    assert (len(set(roots)), roots.tolist()) == (10, roots[:10].tolist() * 9)


def test_a_weak_likeness_joins_a_person_but_does_not_make_one():
    face, alike = np.array([1.0, 0]), np.array([0.3, 0.954])
    assert len(set(link(np.array([face, alike]), 0.26)[0])) == 2
    assert len(set(link(np.array([face, face, face, alike]), 0.26)[0])) == 1
