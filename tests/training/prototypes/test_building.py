from pathlib import Path

import numpy as np
import pytest

from edge_runtime import FaceAger, KinlensError
from edge_runtime.faces.ageing.prototypes import Prototypes
from tests.helpers import ALBUM
from training.data.datasets import Sample
from training.prototypes import building
from training.prototypes.selection import find_meshes


@pytest.fixture(scope="module")
def faces(tmp_path_factory):
    """One portrait, changed to two ages by the shipped prototypes, under six lights."""
    ager, folder, samples = FaceAger(), tmp_path_factory.mktemp("faces"), []
    sitter = ager.choose(ALBUM / "collins.jpg")
    for age in (10, 80):
        made = ager.age(sitter, age)
        for light in range(6):
            path = Path(folder, f"{age}-{light}.png")
            type(made)((made.pixels * (1 - light / 30)).astype(np.uint8), "").save(path)
            samples += [Sample(path, age=age, male=male) for male in (False, True)]
    return find_meshes(samples)


def test_prototypes_hold_the_difference_between_their_groups(faces, tmp_path, monkeypatch):
    monkeypatch.setattr(building, "AGE_GROUPS", ((10, 10), (80, 80)))
    monkeypatch.setattr(building, "MIN_AVERAGED", 2)
    building.build(faces, tmp_path / "own.npz")
    own, shipped = Prototypes(tmp_path / "own.npz"), Prototypes()
    changes = [(each.at(80, False).look - each.at(10, False).look)[shipped.atlas.skin > 0.9] for each in (own, shipped)]
    assert np.corrcoef(*map(np.ravel, changes))[0, 1] > 0.3


def test_a_prototype_is_never_of_a_few_people(faces, tmp_path):
    with pytest.raises(KinlensError, match="too few clear"):
        building.build(faces, tmp_path / "own.npz")
