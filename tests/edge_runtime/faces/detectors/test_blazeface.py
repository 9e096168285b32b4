"""Our reading of MediaPipe's detectors, held to the real package in an environment of its own."""

import json
import subprocess

import numpy as np
import pytest

from edge_runtime.faces.boxes import iou
from edge_runtime.faces.detectors.blazeface import BlazeFaceNetwork
from tests.helpers import collage, example

PICTURES = [
    *map(example, ("obama-portrait", "obama-congress", "collins", "hopper")),
    collage((640, 360), ("biden", 300, (10, 30)), ("collins", 280, (340, 60))),
]
REFERENCE = """
import json, sys, mediapipe, numpy
results = {}
for selection, reach in enumerate(("short", "full")):
    detector = mediapipe.solutions.face_detection.FaceDetection((0.5, 0.6)[selection], selection)
    for pixels in numpy.load(sys.argv[1]).values():
        results.setdefault(reach, []).append(rows := [])
        for face in detector.process(pixels).detections or []:
            box, points = face.location_data.relative_bounding_box, face.location_data.relative_keypoints
            corners = [[box.xmin, box.ymin], [box.xmin + box.width, box.ymin + box.height]]
            rows.append([face.score[0], corners + [[point.x, point.y] for point in points]])
print(json.dumps(results))
"""


@pytest.fixture(scope="module")
def reference(mediapipe_python, tmp_path_factory):
    np.savez(pictures := tmp_path_factory.mktemp("pictures") / "all.npz", *PICTURES)
    return json.loads(subprocess.check_output([mediapipe_python, "-c", REFERENCE, pictures]))


@pytest.mark.parametrize("reach", ["short", "full"])
def test_parity(reference, reach):
    detector = BlazeFaceNetwork(reach)
    assert sum(map(len, reference[reach])) >= 5
    for picture, expected in zip(PICTURES, reference[reach], strict=True):
        for face, (score, points) in zip(detector.detect(np.asarray(picture)), expected, strict=True):
            points = np.array(points) * picture.size
            assert face.score == pytest.approx(score, abs=0.01)
            assert iou(face.box, points[:2].ravel()) > 0.98
            assert np.abs(face.keypoints - points[2:]).max() < 0.01 * face.size
