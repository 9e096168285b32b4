"""Go from a file to its embeddings as other photo tools do: a full decode in OpenCV, then YuNet, then MBF."""

from pathlib import Path
from typing import cast

import cv2
import numpy as np
import pillow_heif

from benchmarks.peers.recogniser import Recogniser
from benchmarks.peers.yunet import YuNet
from edge_runtime.arrays import Floats, Pixels
from edge_runtime.faces.align import CROP_SIZE, TEMPLATE, similarity


class OpenCvPipeline:
    """Decodes, detects, aligns and embeds."""

    def __init__(self, yunet: Path, recogniser: Path) -> None:
        self._detector = YuNet(yunet)
        self._recogniser = Recogniser(recogniser)

    def analyze(self, path: Path) -> list[Floats]:
        """Return the embedding of each face in a photo."""
        bgr = _decode(path)
        embeddings = []
        for landmarks in self._detector.detect(bgr).landmarks:
            crop = cv2.warpAffine(bgr, similarity(landmarks, TEMPLATE), (CROP_SIZE, CROP_SIZE))
            embeddings.append(self._recogniser.embed(cast(Pixels, crop), bgr=True))
        return embeddings


def _decode(path: Path) -> Pixels:
    if path.suffix == ".heic":  # OpenCV cannot read it, so it goes straight through libheif.
        return np.asarray(pillow_heif.open_heif(path, bgr_mode=True))
    return np.asarray(cv2.imread(str(path)))
