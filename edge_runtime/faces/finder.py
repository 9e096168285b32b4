"""From a picture to its faces, each once and with five landmarks."""

from typing import Literal

import numpy as np

from edge_runtime.arrays import Floats, Pixels
from edge_runtime.faces.align import TEMPLATE, resize, similarity, transform
from edge_runtime.faces.detection import Detection, Detector, area, intersection
from edge_runtime.faces.mediapipe import MediaPipeDetector
from edge_runtime.faces.mesh import FaceMesh
from edge_runtime.faces.tiling import Tiled

DetectorName = Literal["album", "full", "short"]

SEARCH_SIZE = 480  # the long side, in pixels, of the picture that the detectors search
LEAST_SCORE = 0.4  # from here a detection counts if the mesh agrees
SURE_SCORE = 0.65  # from here it counts by itself: the mesh often fails on profiles
SAME_FACE_SHARE = 0.5  # of the smaller box
# Where MediaPipe's eyes, nose and mouth lie in an aligned crop.
KEYPOINT_TEMPLATE = np.array([[37.68, 53.45], [74.23, 53.59], [55.76, 74.5], [55.58, 93.49]])


class FaceFinder:
    """`album` joins MediaPipe's short range for close-ups, its full range, and tiles for group photos."""

    def __init__(self, detector: DetectorName = "album", threads: int = 1) -> None:
        self._mesh = FaceMesh(threads)
        self._detectors: list[Detector]
        if detector == "album":
            short, full = (MediaPipeDetector(reach, threads, LEAST_SCORE) for reach in ("short", "full"))
            self._detectors = [short, full, Tiled(full, tile=192, long_side=SEARCH_SIZE)]
        else:
            self._detectors = [MediaPipeDetector(detector, threads, LEAST_SCORE)]

    def find(self, pixels: Pixels) -> list[Detection]:
        """The faces, surest first."""
        return self.confirm(pixels, self.propose(pixels))

    def propose(self, pixels: Pixels) -> list[Detection]:
        """Candidates, some repeated and some false."""
        original = np.array(pixels.shape[1::-1])
        size = np.ceil(original * min(SEARCH_SIZE / original.max(), 1)).astype(int)
        small = resize(pixels, *size)
        return [face.moved(original / size) for detector in self._detectors for face in detector.detect(small)]

    def confirm(self, pixels: Pixels, candidates: list[Detection]) -> list[Detection]:
        faces: list[Detection] = []
        for candidate in sorted(candidates, key=lambda face: -face.score):
            if _repeats(candidate.box, np.reshape([face.box for face in faces], (-1, 4))):
                continue
            landmarks, presence = self._mesh.fit(pixels, candidate)
            if presence < 0.5:
                if candidate.score < SURE_SCORE:
                    continue
                landmarks = transform(TEMPLATE, similarity(KEYPOINT_TEMPLATE, candidate.keypoints[:4]))
            faces.append(Detection(candidate.box, candidate.score, landmarks))
        return faces


def _repeats(box: Floats, boxes: Floats) -> bool:
    return bool((intersection(box, boxes) > SAME_FACE_SHARE * np.minimum(area(box), area(boxes))).any())
