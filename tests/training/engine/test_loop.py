from contextlib import suppress
from dataclasses import replace
from itertools import count

import numpy as np
import pytest
import tensorflow as tf

from edge_runtime import KinlensError
from training.engine import loop
from training.engine.loop import Loop
from training.recipe import RECIPES, Recipe, Run, Schedule

RECIPE = Recipe("fit", "", "", {"fit": Schedule(120, 16, 0.3)}, {})
WANTED = np.arange(6, dtype=np.float32).reshape(3, 2) / 3


def fit(folder, stop=None):
    kernel, drawn = tf.Variable(np.ones((3, 2), np.float32)), count()

    def draw(rng, size):
        if next(drawn) == stop:
            raise KeyboardInterrupt
        return rng.normal(size=(size, 3)).astype(np.float32)

    with suppress(KeyboardInterrupt):
        Loop(Run(folder, RECIPE, folder), "fit", [kernel]).run(
            draw, lambda _, x: {"error": tf.reduce_mean((x @ (kernel - WANTED)) ** 2)}
        )
    return kernel.numpy()


def test_a_resumed_run_equals_an_unbroken_one(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    halfway, whole = fit(tmp_path / "a", stop=40), fit(tmp_path / "b")
    assert whole == pytest.approx(WANTED, abs=0.02)
    assert not np.array_equal(halfway, whole)
    assert np.array_equal(fit(tmp_path / "a", stop=81), whole)


def test_checkpoints_are_not_resumed_with_other_settings(tmp_path):
    Run(tmp_path, RECIPE, tmp_path).begin()
    fit(tmp_path)
    with pytest.raises(KinlensError, match="other settings"):
        Run(tmp_path, replace(RECIPE, seed=1), tmp_path).begin()


def test_recipes_load_and_a_misspelt_one_is_refused(tmp_path):
    assert all("qat" in Recipe.load(path.stem).schedules for path in RECIPES.iterdir())
    (path := tmp_path / "mine.toml").write_text((RECIPES / "own.toml").read_text().replace("seed", "sede"))
    with pytest.raises(KinlensError, match="sede"):
        Recipe.load(str(path))
