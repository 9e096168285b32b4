import numpy as np
import pytest

from edge_runtime.faces.detectors.registry import DETECTORS, make_detector
from edge_runtime.photo.picture import Picture
from tests.helpers import example


@pytest.mark.parametrize("name", DETECTORS)
def test_every_detector_keeps_to_the_interface(name):
    detector = make_detector(name)
    large = np.asarray(example("collins").resize((1536, 1536)))
    (face,) = detector.detect(Picture(large))
    assert face.centre == pytest.approx((675, 360), abs=45)
    assert face.keypoints.shape == (5, 2)
    assert ((face.keypoints > face.box[:2]) & (face.keypoints < face.box[2:])).all()
    assert 0 < face.score <= 1
    assert detector.detect(Picture(np.full((90, 120, 3), 99, np.uint8))) == []


def test_no_two_detectors_share_an_id():
    assert len({make_detector(name).id for name in DETECTORS}) == len(DETECTORS)
