"""Find every face of a photo with our own detector, whatever its size and whichever way up it is.

The whole photo is searched first. Each doubtful candidate is then rescored: the network sees it again, alone in a small
window, upright and at the size that suits the network best.
"""

from dataclasses import replace

import numpy as np

from edge_runtime.arrays import Pixels
from edge_runtime.faces.align import invert, transform, warp, window
from edge_runtime.faces.detectors.group_network import GroupNetwork
from edge_runtime.faces.detectors.interface import Detection
from edge_runtime.faces.detectors.suppression import is_duplicate
from edge_runtime.inference.manifest import ModelSpec
from edge_runtime.photo.picture import Picture, scale_of, shrink

QUARTER_TURN = np.pi / 2

# The long side, in pixels, at which the photo is searched.
SEARCH_SIZE = 512
CLOSE_UP_SIZE = 96  # For faces that are too large for the main search.
SIDEWAYS_SIZE = 224  # For a photo that may lie on its side.

# Rescoring, in pixels.
WINDOW_SIZE = 64
WINDOW_FACE_SIZE = 36
TINY_FACE_SIZE = 20  # A face that is smaller in the photo needs two good scores.

MIN_SCORE = 0.2  # Below this, a candidate is not worth rescoring.
MIN_CLOSE_UP_SCORE = 0.5  # The search for close-ups sees little detail, so it must be surer.
GOOD_SCORE = 0.66  # It suffices for a face that the search saw larger than the window would show it.
CLEAR_SCORE = 0.85  # Hardly anything but a face scores this high.
MIN_SCORE_SUM = 1.08  # A doubtful candidate is a face if its two scores add up to this.
MIN_TILTED_SCORE = 0.35  # From here, a candidate is also tried as a head that is tilted by 45 degrees.
TILT_LEAD = 0.03  # The tilted view must beat the upright one by this.

# The vote on which way up the photo is.
UPRIGHT_SCORE = 0.91  # Hardly any face that is not upright scores this high, so no vote is needed.
MAX_VOTERS = 4  # Each costs four runs of the network.
MIN_VOTER_SCORE = 0.28
VOTE_POWER = 8  # Scores are raised to this power, so that one clear face outvotes several vague ones.
MIN_TURN_SCORE = 0.74  # A turn wins only with as many votes as one face of this score gives.
TURN_LEAD = 1.05  # It must also beat upright by this factor.


class GroupDetector:
    """Finds the faces of group photos, close-ups and sideways scans. It is a `Detector`."""

    def __init__(self, model: str, threads: int = 1) -> None:
        """Load `model`: the name of the shipped detector, or the path of an exported one."""
        spec = ModelSpec.load(model, outputs={"logits8"})
        self.id = spec.id
        self._network = GroupNetwork(spec, threads, MIN_SCORE)

    def detect(self, picture: Picture) -> list[Detection]:
        """Return each face once, in pixels of the full-size picture."""
        overview = picture.overview(SEARCH_SIZE)
        pixels = picture.pixels(0)
        upright = self._candidates(overview, pixels, turns=0)
        candidates = [(face, 0) for face in upright]
        if turns := self._vote_on_turns(overview, pixels, upright):
            candidates = [(face, turns) for face in self._candidates(overview, pixels, turns)]
            # Clear upright faces come last, in case the vote is wrong.
            candidates += [(face, 0) for face in upright if face.score >= CLEAR_SCORE]

        faces: list[Detection] = []
        for candidate, turns in candidates:
            if not is_duplicate(candidate, faces) and (face := self._confirm(pixels, candidate, turns * QUARTER_TURN)):
                faces.append(face)
        return [face.moved(1 / scale_of(pixels, picture.size)) for face in faces]

    def _candidates(self, overview: Pixels, pixels: Pixels, turns: int) -> list[Detection]:
        """Search at two scales, and return the highest score first. Some are duplicates, and some are false."""
        close_ups = self._search(shrink(overview, CLOSE_UP_SIZE), pixels, turns)
        close_ups = [face for face in close_ups if face.score > MIN_CLOSE_UP_SCORE]
        return sorted(self._search(overview, pixels, turns) + close_ups, key=lambda face: -face.score)

    def _search(self, small: Pixels, pixels: Pixels, turns: int) -> list[Detection]:
        """Search a reduced copy of `pixels` that lies `turns` quarters clockwise. Answer in `pixels`' coordinates."""
        turned = np.rot90(small, turns)
        # This matrix undoes the turn, about the middle of the picture, and then the reduction.
        back = invert(window(np.zeros(2), 2, turns * QUARTER_TURN, 2))
        back[:, 2] = (small.shape[1::-1] - back[:, :2] @ turned.shape[1::-1]) / 2
        back *= scale_of(pixels, small.shape[1::-1])[:, None]
        faces = []
        for face in self._network.detect(turned):
            box = np.sort(transform(face.box.reshape(2, 2), back), axis=0).ravel()
            faces.append(Detection(box, face.score, transform(face.keypoints, back)))
        return faces

    def _vote_on_turns(self, overview: Pixels, pixels: Pixels, candidates: list[Detection]) -> int:
        """Return by how many quarters the photo lies clockwise, as its likeliest faces vote."""
        best_score = candidates[0].score if candidates else 0
        if best_score >= UPRIGHT_SCORE:
            return 0
        if best_score < GOOD_SCORE:  # Upside-down faces get some score, so one more search covers both sides.
            candidates = candidates + self._search(shrink(overview, SIDEWAYS_SIZE), pixels, turns=1)

        voters: list[Detection] = []
        for face in sorted(candidates, key=lambda face: -face.score):
            if len(voters) < MAX_VOTERS and face.score >= MIN_VOTER_SCORE and not is_duplicate(face, voters):
                voters.append(face)
        votes = [
            sum(self._rescore(pixels, face, turns * QUARTER_TURN).score ** VOTE_POWER for face in voters)
            for turns in range(4)
        ]
        needed = max(TURN_LEAD * votes[0], MIN_TURN_SCORE**VOTE_POWER)
        return int(np.argmax(votes)) if max(votes) > needed else 0

    def _confirm(self, pixels: Pixels, face: Detection, angle: float) -> Detection | None:
        """Return the best view of a candidate that is a face, or None for one that is not."""
        if face.score >= CLEAR_SCORE:
            return face
        rescored = self._rescore(pixels, face, angle)
        if face.score > MIN_TILTED_SCORE and rescored.score < CLEAR_SCORE:
            views = (self._rescore(pixels, face, angle + side * QUARTER_TURN / 2) for side in (-1, 1))
            tilted = max(views, key=lambda view: view.score)
            if tilted.score >= max(CLEAR_SCORE, rescored.score + TILT_LEAD):
                return replace(tilted, score=(face.score + tilted.score) / 2)

        searched_size = face.size * min(SEARCH_SIZE / max(pixels.shape), 1)
        if face.score >= GOOD_SCORE and searched_size > WINDOW_FACE_SIZE:
            return face
        score_sum = face.score + rescored.score
        needed = MIN_SCORE_SUM if rescored.size >= TINY_FACE_SIZE else 2 * GOOD_SCORE
        return replace(rescored, score=score_sum / 2) if score_sum >= needed else None

    def _rescore(self, pixels: Pixels, face: Detection, angle: float) -> Detection:
        """Detect a face again in a window tilted by `angle` radians. If it is not found there, its score is 0."""
        matrix = window(face.centre, face.size * WINDOW_SIZE / WINDOW_FACE_SIZE, angle, WINDOW_SIZE)
        back = invert(matrix)
        for found in self._network.detect(warp(pixels, matrix, WINDOW_SIZE)):
            is_central = np.abs(found.centre - WINDOW_SIZE / 2).max() < WINDOW_FACE_SIZE / 3
            if is_central and found.size > WINDOW_FACE_SIZE / 2:
                # The new box bounds the ellipse in the tilted one, so it does not grow with the tilt.
                centre = transform(found.centre, back)
                half_size = np.sqrt(back[:, :2] ** 2 @ (found.box[2:] - found.box[:2]) ** 2) / 2
                box = np.r_[centre - half_size, centre + half_size]
                return Detection(box, found.score, transform(found.keypoints, back))
        return replace(face, score=0)
