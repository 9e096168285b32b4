"""Two workers on loopback."""

import json
import os
import socket
import subprocess
import sys

import numpy as np

from tests.helpers import ROOT
from tests.synthetic import drawn_folder
from training.network.checkpoint import load_network
from training.recipe import CHECKPOINTS, RECIPES

# Each starts from weights of its own, and its data can teach only its own column.
FIT = """
import sys, numpy as np, training, tensorflow as tf
from pathlib import Path
from training.engine.loop import Loop
from training.recipe import Recipe, Run, Schedule
from training.engine.workers import workers
place, folder = workers().rank, Path(sys.argv[1])
kernel = tf.Variable(np.full((2, 2), 1 + place, np.float32))
Loop(Run(folder, Recipe("", "", "", {"fit": Schedule(150, 16, 0.3)}, {}), folder), "fit", [kernel]).run(
    lambda rng, size: rng.normal(size=(size, 2)).astype(np.float32),
    lambda _, x: {"error": tf.reduce_mean((x @ (kernel - 3))[:, place] ** 2)},
)
np.save(folder.with_suffix(".npy"), kernel.numpy())
"""


def together(folder, *words):
    with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
        cluster = {"worker": [f"127.0.0.1:{each.getsockname()[1]}" for each in (first, second)]}
    configs = [json.dumps({"cluster": cluster, "task": {"type": "worker", "index": place}}) for place in range(2)]
    workers = [
        subprocess.Popen(
            [sys.executable, *words, folder / str(place)], cwd=ROOT, env=os.environ | {"TF_CONFIG": config}
        )
        for place, config in enumerate(configs)
    ]
    try:
        assert [worker.wait(300) for worker in workers] == [0, 0]
    finally:
        for worker in workers:
            worker.kill()


def test_each_learns_from_the_others_data(tmp_path):
    together(tmp_path, "-c", FIT)
    first, second = (np.load(tmp_path / f"{place}.npy") for place in range(2))
    assert np.array_equal(first, second)
    assert np.abs(first - 3).max() < 0.05


def test_the_training_command_runs_unchanged(tmp_path):
    (recipe := tmp_path / "short.toml").write_text(
        (RECIPES / "own.toml").read_text().replace("300, batch = 32", "6, batch = 8")
    )
    together(tmp_path, "-m", "training", recipe, "--data", drawn_folder(tmp_path, families=2), "--run")
    paths = (tmp_path / "0/float.npz", tmp_path / "1/float.npz", CHECKPOINTS / "default.npz")
    first, second, before = (load_network(path).get_layer("branch_age").get_weights()[0] for path in paths)
    assert np.array_equal(first, second)
    assert not np.array_equal(first, before)
