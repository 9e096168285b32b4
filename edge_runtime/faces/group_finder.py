"""Every face of a photo: a search of the whole, then a glance at each doubtful candidate, whichever way up it is."""

from dataclasses import replace

import numpy as np

from edge_runtime.arrays import Pixels
from edge_runtime.faces.align import invert, transform, warp, window
from edge_runtime.faces.detection import Detection, repeats, scale_of
from edge_runtime.faces.group import GroupDetector
from edge_runtime.inference.manifest import ModelSpec
from edge_runtime.photo.picture import Picture, shrink

# Long sides, in pixels: of the search, of one for close-ups, and of one for a photo that may lie on its side.
SEARCH_SIZE, CLOSE_UP_SIZE, SIDEWAYS_SIZE = 512, 96, 224
GLANCE_SIZE, GLANCE_FACE = 64, 36  # pixels of the window around one face, and of the face in it
LEAST_SCORE, SURE_SCORE = 0.2, 0.66  # between them, a candidate needs a glance ...
JOINT_SCORE = 1.08  # ... that brings the two scores to this sum
TINY = 20  # pixels of the photo; a smaller face must be sure on both scores together
CLEAR_SCORE = 0.85  # hardly anything but a face scores this high
UPRIGHT_SCORE = 0.91  # and hardly any face that is not upright, this high
VOTERS, VOTER_SCORE = 4, 0.28
TURN_SCORE, TURN_LEAD = 0.74, 1.05  # what a turn needs to win: as good as one face of this score, and this lead
QUARTER = np.pi / 2


class GroupFinder:
    def __init__(self, spec: ModelSpec, threads: int = 1) -> None:
        self.id = spec.id
        self._detector = GroupDetector(spec, threads, LEAST_SCORE)

    def find(self, picture: Picture) -> list[Detection]:
        overview, pixels = picture.overview(SEARCH_SIZE), picture.pixels(0)
        upright = self._candidates(overview, pixels, 0)
        candidates = [(face, 0) for face in upright]
        if turn := self._turn(overview, pixels, upright):  # clear upright faces come last, in case the vote is wrong
            candidates = [(face, turn) for face in self._candidates(overview, pixels, turn)]
            candidates += [(face, 0) for face in upright if face.score >= CLEAR_SCORE]
        faces: list[Detection] = []
        for candidate, turn in candidates:
            if not repeats(candidate, faces) and (face := self._confirm(pixels, candidate, turn * QUARTER)):
                faces.append(face)
        return [face.moved(1 / scale_of(pixels, picture.size)) for face in faces]

    def _candidates(self, overview: Pixels, pixels: Pixels, turn: int) -> list[Detection]:
        """Surest first, in the coordinates of `pixels`. Some are repeated, and some false."""
        close_ups = [face for face in self._search(shrink(overview, CLOSE_UP_SIZE), pixels, turn) if face.score > 0.5]
        return sorted(self._search(overview, pixels, turn) + close_ups, key=lambda face: -face.score)

    def _search(self, small: Pixels, pixels: Pixels, turn: int) -> list[Detection]:
        """Search a reduced copy of `pixels`, given that it lies `turn` quarters clockwise."""
        turned = np.rot90(small, turn)
        back = invert(window(np.zeros(2), 2, turn * QUARTER, 2))
        back[:, 2] = (small.shape[1::-1] - back[:, :2] @ turned.shape[1::-1]) / 2
        back *= scale_of(pixels, small.shape[1::-1])[:, None]
        return [
            Detection(
                np.sort(transform(f.box.reshape(2, 2), back), axis=0).ravel(), f.score, transform(f.keypoints, back)
            )
            for f in self._detector.detect(turned)
        ]

    def _turn(self, overview: Pixels, pixels: Pixels, candidates: list[Detection]) -> int:
        """By how many quarters the photo lies clockwise, as its likeliest faces vote."""
        best = candidates[0].score if candidates else 0
        if best >= UPRIGHT_SCORE:
            return 0
        if best < SURE_SCORE:  # upside-down faces get some score, so one more search covers both sides
            candidates = candidates + self._search(shrink(overview, SIDEWAYS_SIZE), pixels, 1)
        voters: list[Detection] = []
        for face in sorted(candidates, key=lambda face: -face.score):
            if len(voters) < VOTERS and face.score >= VOTER_SCORE and not repeats(face, voters):
                voters.append(face)
        votes = [sum(self._glance(pixels, face, turn * QUARTER).score ** 8 for face in voters) for turn in range(4)]
        return int(np.argmax(votes)) if max(votes) > max(TURN_LEAD * votes[0], TURN_SCORE**8) else 0

    def _confirm(self, pixels: Pixels, face: Detection, angle: float) -> Detection | None:
        if face.score >= CLEAR_SCORE:
            return face
        second = self._glance(pixels, face, angle)
        if face.score > 0.35 and second.score < CLEAR_SCORE:  # the head may be tilted
            tilts = (self._glance(pixels, face, angle + side * QUARTER / 2) for side in (-1, 1))
            if (tilted := max(tilts, key=lambda face: face.score)).score >= max(CLEAR_SCORE, second.score + 0.03):
                return replace(tilted, score=(face.score + tilted.score) / 2)
        searched_size = face.size * min(SEARCH_SIZE / max(pixels.shape), 1)
        if face.score >= SURE_SCORE and searched_size > GLANCE_FACE:  # the search saw more of it than the glance
            return face
        total = face.score + second.score
        return (
            replace(second, score=total / 2)
            if total >= (JOINT_SCORE if second.size >= TINY else 2 * SURE_SCORE)
            else None
        )

    def _glance(self, pixels: Pixels, face: Detection, angle: float) -> Detection:
        """The face as the detector sees it in a tilted window, or as it was but with no score."""
        matrix = window(face.centre, face.size * GLANCE_SIZE / GLANCE_FACE, angle, GLANCE_SIZE)
        back = invert(matrix)
        for found in self._detector.detect(warp(pixels, matrix, GLANCE_SIZE)):
            if np.abs(found.centre - GLANCE_SIZE / 2).max() < GLANCE_FACE / 3 and found.size > GLANCE_FACE / 2:
                centre = transform(found.centre, back)
                halves = np.sqrt(back[:, :2] ** 2 @ (found.box[2:] - found.box[:2]) ** 2) / 2
                return Detection(np.r_[centre - halves, centre + halves], found.score, transform(found.keypoints, back))
        return replace(face, score=0)
