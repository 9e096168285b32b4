"""MediaPipe's detectors, behind the interface of all finders."""

from dataclasses import replace

import numpy as np

from edge_runtime.faces.align import TEMPLATE, similarity, transform
from edge_runtime.faces.detection import Detection, scale_of
from edge_runtime.faces.mediapipe import MediaPipeDetector
from edge_runtime.photo.picture import Picture

SEARCH_SIZE = 256  # the detectors sample their input without smoothing, so it is reduced first
# Where MediaPipe's eyes, nose and mouth lie in an aligned crop.
KEYPOINT_TEMPLATE = np.array([[37.68, 53.45], [74.23, 53.59], [55.76, 74.5], [55.58, 93.49]])


class MediaPipeFinder:
    def __init__(self, reach: str, threads: int = 1) -> None:
        self.id = f"mediapipe-{reach}"
        self._detector = MediaPipeDetector(reach, threads)

    def find(self, picture: Picture) -> list[Detection]:
        overview = picture.overview(SEARCH_SIZE)
        faces = (face.moved(1 / scale_of(overview, picture.size)) for face in self._detector.detect(overview))
        return [
            replace(f, keypoints=transform(TEMPLATE, similarity(KEYPOINT_TEMPLATE, f.keypoints[:4]))) for f in faces
        ]
