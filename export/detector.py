"""Exporting the group detector."""

from collections.abc import Sequence

import numpy as np

from edge_runtime.arrays import Floats, Pixels
from edge_runtime.faces.detectors.group_network import face_scores
from edge_runtime.inference.manifest import normalise
from export.subject import Answers
from training.data.scenes import VIEW, Scenes
from training.engine.loop import Losses
from training.engine.losses import Outputs
from training.recipe import Run
from training.stages.detector import flatten, imitation


class DetectorSubject:
    size = VIEW

    def __init__(self, run: Run) -> None:
        self._scenes = Scenes(run.data)
        self.held_out: Sequence[Pixels] = Scenes(run.data, held_out=True).views(np.random.default_rng(0), 400)

    def draw(self, rng: np.random.Generator, count: int) -> Floats:
        return normalise(np.stack(self._scenes.views(rng, count)))

    def imitation(self, found: Outputs, wanted: Outputs) -> Losses:
        return imitation(found, wanted)

    def drift(self, found: Answers, wanted: Answers) -> dict[str, float]:
        """On the cells where the float model sees a face. Landmarks are measured in widths of that face."""
        (logits, geometry), (true_logits, true_geometry) = (
            [x.numpy() for x in flatten(each)] for each in (found, wanted)
        )
        faces = face_scores(true_logits) > 0.5
        shifts = np.abs(geometry - true_geometry)[faces][:, 4:] / np.exp(true_geometry[faces][:, 2:3])
        return {
            "score": float(np.abs(face_scores(logits) - face_scores(true_logits))[faces].mean()),
            "landmarks": float(shifts.mean()),
        }

    def figures(self, answers: Answers) -> dict[str, float]:
        return {}

    def calibrate(self, answers: Answers) -> dict[str, float]:
        return {}
