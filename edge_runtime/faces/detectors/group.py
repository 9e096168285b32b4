"""Find every face of a photo with our own detector, whatever its size and whichever way up it is.

The whole photo is searched first. Each doubtful candidate is then rescored: the network sees it again, alone in a small
window, upright and at the size that suits the network best.

The search follows the picture. It goes closer for a panorama or a crowd of small faces, takes each print of a scanned
page as a photo of its own, and looks at a dark photo brightened too.
"""

import math
from dataclasses import replace
from itertools import compress

import numpy as np

from edge_runtime.arrays import Floats, Pixels
from edge_runtime.faces.align import invert, transform, warp, window
from edge_runtime.faces.detectors.group_network import GroupNetwork
from edge_runtime.faces.detectors.interface import Detection
from edge_runtime.faces.detectors.parts import TILE_OVERLAP, prints, tiles
from edge_runtime.faces.detectors.suppression import distinct, is_duplicate
from edge_runtime.faces.exposure import brightened, is_dark
from edge_runtime.inference.manifest import ModelSpec
from edge_runtime.photo.picture import Picture, scale_of, shrink

QUARTER_TURN = np.pi / 2
SEARCH_VERSION = 2  # It is part of the detector's id. Raise it when this file's answers change.

# The long side, in pixels, at which the photo is searched.
SEARCH_SIZE = 512
CLOSE_UP_SIZE = 96  # For faces that are too large for the main search.
SIDEWAYS_SIZE = 224  # For a photo that may lie on its side.

# Closer searches, each at twice the size of the one before.
MIN_SHORT_SIDE = 256  # Pixels. A panorama is searched until it is seen this high.
SMALL_FACE_SIZE = 10  # Pixels of the search. Most faces that are smaller still are missed.
MIN_SMALL_SCORE = 0.5  # Leaves and gravel give many small candidates below this.
MIN_SMALL_FACES = 4  # So many candidates of that size suggest a crowd.
MIN_PROBED_SIDE = 2048  # Pixels. A photo this large can hold a crowd of good faces that the first search cannot see.
PROBE_SIZE = 320  # Pixels. Its middle is searched at twice the size, which takes half the time of the first search.
MAX_SEARCH_PIXELS = 4_500_000  # It bounds the time for one photo.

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
MIN_PRINT_SCORE = 0.58  # Each print is one more chance of a false face. Below this, most that are found there are.
MIN_LYING_SCORE = 0.88  # A face that lies another way than its photo must be this clear.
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
        self.id = f"{spec.id}-search{SEARCH_VERSION}"
        self._network = GroupNetwork(spec, threads, MIN_SCORE)

    def detect(self, picture: Picture) -> list[Detection]:
        """Return each face once, in pixels of the full-size picture."""
        overview = picture.overview(SEARCH_SIZE)
        faces = self._detect_as_one_photo(picture, overview)
        if is_dark(overview):
            pixels = picture.pixels(0)
            bright = Picture(brightened(pixels, overview))
            found = self._detect_as_one_photo(bright, bright.overview(SEARCH_SIZE))
            faces += [face.moved(1 / scale_of(pixels, picture.size)) for face in found]
            faces.sort(key=lambda face: -face.score)

        for number, part in enumerate(prints(overview), 1):
            corners = np.reshape(part, (2, 2)) / scale_of(overview, picture.size)
            is_inside = [((corners[0] < face.centre) & (face.centre < corners[1])).all() for face in faces]
            # The print's own search sees it larger and upright, so only a clear face is added from the page's.
            on_print = self._detect_on_print(picture, corners)
            on_print += [face for face in compress(faces, is_inside) if face.score >= CLEAR_SCORE]
            elsewhere = list(compress(faces, np.logical_not(is_inside)))
            faces = [replace(face, print_number=number) for face in on_print] + elsewhere
        return distinct(faces)

    def _detect_on_print(self, page: Picture, corners: Floats) -> list[Detection]:
        """Search the part of a page between two corners, in shape (2, 2), as a photo of its own."""
        pixels = page.pixels(min(SEARCH_SIZE / float(np.ptp(corners, axis=0).max()), page.max_scale))
        scale = scale_of(pixels, page.size)
        (left, top), (right, bottom) = (corners * scale).astype(int)
        photo = Picture(pixels[top:bottom, left:right])
        faces = self._detect_as_one_photo(photo, photo.overview(SEARCH_SIZE))
        return [face.moved(1 / scale, (left, top) / scale) for face in faces if face.score >= MIN_PRINT_SCORE]

    def _detect_as_one_photo(self, picture: Picture, overview: Pixels) -> list[Detection]:
        """Decide which way up the picture is, and search it as closely as its shape and its faces call for."""
        pixels = picture.pixels(0)
        candidates = upright = self._candidates(overview, pixels, turns=0)
        if turns := self._vote_on_turns(overview, pixels, upright):
            candidates = self._candidates(overview, pixels, turns)
        side = SEARCH_SIZE
        faces = self._with_confirmed([], candidates, pixels, turns, side)
        if turns:  # Clear upright faces are kept too, in case the vote is wrong.
            faces = distinct(faces + [face for face in upright if face.score >= CLEAR_SCORE])
        if max(picture.size) >= MIN_PROBED_SIDE and all(_is_small(face, pixels, side / 2) for face in faces):
            candidates = candidates + self._probe(pixels, turns)

        while _needs_closer_search(picture.size, side, _count_small(candidates, pixels, side)):
            side *= 2
            finer = picture.pixels(side / max(picture.size))
            faces = [face.moved(scale_of(finer, pixels.shape[1::-1])) for face in faces]
            pixels = finer
            candidates = self._search_tiles(shrink(pixels, side), pixels, turns)
            faces = self._with_confirmed(faces, candidates, pixels, turns, side)
        return [face.moved(1 / scale_of(pixels, picture.size)) for face in faces]

    def _with_confirmed(
        self, faces: list[Detection], candidates: list[Detection], pixels: Pixels, turns: int, side: int
    ) -> list[Detection]:
        """Return the `faces`, and after them those `candidates` that prove to be other faces."""
        faces = list(faces)
        for candidate in candidates:
            if is_duplicate(candidate, faces):
                continue
            face = self._confirm(pixels, candidate, turns * QUARTER_TURN, side)
            if face and not is_duplicate(face, faces):  # Rescoring can move a box onto the face beside it.
                faces.append(face)
        return faces

    def _probe(self, pixels: Pixels, turns: int) -> list[Detection]:
        """Return the candidates in the middle of the picture, seen twice as large as in the first search."""
        side = PROBE_SIZE * max(pixels.shape) / (2 * SEARCH_SIZE)
        corner = np.maximum((np.array(pixels.shape[1::-1]) - side) / 2, 0)
        left, top = corner.astype(int)
        middle = pixels[top : top + round(side), left : left + round(side)]
        return [face.moved(1, corner) for face in self._search(shrink(middle, PROBE_SIZE), middle, turns)]

    def _search_tiles(self, small: Pixels, pixels: Pixels, turns: int) -> list[Detection]:
        """Search as `_search` does, but tile by tile, and only for faces so small that some tile shows them whole."""
        faces = []
        scale = scale_of(pixels, small.shape[1::-1])
        for left, top, right, bottom in tiles(*small.shape[1::-1]):
            tile = small[top:bottom, left:right]
            found = (face for face in self._search(tile, tile, turns) if face.size <= TILE_OVERLAP)
            faces += [face.moved(scale, (left, top) * scale) for face in found]
        return sorted(faces, key=lambda face: -face.score)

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

    def _confirm(self, pixels: Pixels, face: Detection, angle: float, side: int) -> Detection | None:
        """Return the best view of a candidate from a search at `side` pixels, or None if it is not a face."""
        if face.score >= CLEAR_SCORE:
            return face
        rescored = self._rescore(pixels, face, angle)
        if face.score > MIN_TILTED_SCORE and rescored.score < CLEAR_SCORE:
            views = (self._rescore(pixels, face, angle + way * QUARTER_TURN / 2) for way in (-1, 1))
            tilted = max(views, key=lambda view: view.score)
            if tilted.score >= max(CLEAR_SCORE, rescored.score + TILT_LEAD):
                return replace(tilted, score=(face.score + tilted.score) / 2)
            if side == SEARCH_SIZE:  # A crowd has too many candidates for this.
                views = (self._rescore(pixels, face, angle + turns * QUARTER_TURN) for turns in (1, 2, 3))
                lying = max(views, key=lambda view: view.score)
                if lying.score >= MIN_LYING_SCORE:
                    return replace(lying, score=(face.score + lying.score) / 2)

        searched_size = face.size * min(side / max(pixels.shape), 1)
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


def _is_small(face: Detection, pixels: Pixels, side: float) -> bool:
    """Tell whether a face in these pixels is barely large enough for a search at this long `side`."""
    return bool(face.size * side / max(pixels.shape) < SMALL_FACE_SIZE)


def _count_small(candidates: list[Detection], pixels: Pixels, side: int) -> int:
    return sum(face.score >= MIN_SMALL_SCORE and _is_small(face, pixels, side) for face in candidates)


def _needs_closer_search(size: tuple[int, int], side: int, small_faces: int) -> bool:
    """Tell whether a picture of this `size` should be searched again, at twice this long `side`."""
    scale = side / max(size)
    if scale >= 1 or math.prod(size) * min(2 * scale, 1) ** 2 > MAX_SEARCH_PIXELS:
        return False
    return min(size) * scale < MIN_SHORT_SIDE or small_faces >= MIN_SMALL_FACES
