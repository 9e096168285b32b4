"""Export the group detector."""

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

HELD_OUT_VIEWS = 400


class DetectorSubject:
    """The group detector, as a `Subject`."""

    size = VIEW

    def __init__(self, run: Run) -> None:
        self._scenes = Scenes(run.data)
        self.held_out: Sequence[Pixels] = Scenes(run.data, held_out=True).views(
            np.random.default_rng(0), HELD_OUT_VIEWS
        )

    def draw(self, rng: np.random.Generator, count: int) -> Floats:
        """Return normalised views of WIDER's scenes."""
        return normalise(np.stack(self._scenes.views(rng, count)))

    def imitation(self, found: Outputs, wanted: Outputs) -> Losses:
        """Return the losses on scores and geometry."""
        return imitation(found, wanted)

    def drift(self, found: Answers, wanted: Answers) -> dict[str, float]:
        """Measure on the cells where the float model sees a face. Landmarks are in widths of that face."""
        logits, geometry = map(np.asarray, flatten(found))
        true_logits, true_geometry = map(np.asarray, flatten(wanted))
        faces = face_scores(true_logits) > 0.5
        # A cell's geometry is a centre, the logarithms of a width and a height, and then five landmarks.
        widths = np.exp(true_geometry[faces][:, 2:3])
        shifts = np.abs(geometry - true_geometry)[faces][:, 4:] / widths
        return {
            "score": float(np.abs(face_scores(logits) - face_scores(true_logits))[faces].mean()),
            "landmarks": float(shifts.mean()),
        }

    def figures(self, answers: Answers) -> dict[str, float]:
        """Return nothing: a detector is judged on whole photos, by the benchmarks."""
        return {}

    def calibrate(self, answers: Answers) -> dict[str, float]:
        """Return nothing: a detector has no calibration."""
        return {}
