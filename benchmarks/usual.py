"""The way of other photo tools: a full OpenCV decode, YuNet at 640 in OpenCV, and MBF in ONNX Runtime."""

from pathlib import Path
from typing import cast

import cv2
import numpy as np
import onnxruntime
import pillow_heif

from edge_runtime.arrays import Floats, Pixels
from edge_runtime.faces.align import CROP_SIZE, TEMPLATE, similarity
from training.network.published import load_published

SEARCH_SIZE, LEAST_SCORE = 640, 0.6


class YuNet:
    def __init__(self, path: Path) -> None:
        self._detector = cv2.FaceDetectorYN.create(str(path), "", (SEARCH_SIZE, SEARCH_SIZE), LEAST_SCORE)

    def detect(self, bgr: Pixels) -> tuple[Floats, Floats]:
        """Boxes and landmarks."""
        scale = SEARCH_SIZE / max(bgr.shape)
        small = cv2.resize(bgr, None, fx=scale, fy=scale)
        self._detector.setInputSize(small.shape[1::-1])
        found = self._detector.detect(small)[1]
        rows = (np.zeros((0, 15)) if found is None else cast(Floats, found)) / scale
        return np.hstack([rows[:, :2], rows[:, :2] + rows[:, 2:4]]), rows[:, 4:14].reshape(-1, 5, 2)


class Recogniser:
    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(load_published(path).SerializeToString(), options)

    def embed(self, crop: Pixels, bgr: bool = False) -> Floats:
        blob = cv2.dnn.blobFromImage(crop, 1 / 127.5, mean=(127.5,) * 3, swapRB=bgr)
        embedding: Floats = self._session.run(None, {self._session.get_inputs()[0].name: blob})[0].ravel()
        return embedding


class UsualPipeline:
    def __init__(self, yunet: Path, recogniser: Path) -> None:
        self._detector, self._recogniser = YuNet(yunet), Recogniser(recogniser)

    def analyze(self, path: Path) -> list[Floats]:
        """OpenCV cannot read HEIC, so that goes straight through libheif."""
        bgr = np.asarray(
            pillow_heif.open_heif(path, bgr_mode=True) if path.suffix == ".heic" else cv2.imread(str(path))
        )
        embeddings = []
        for landmarks in self._detector.detect(bgr)[1]:
            crop = cv2.warpAffine(bgr, similarity(landmarks, TEMPLATE), (CROP_SIZE, CROP_SIZE))
            embeddings.append(self._recogniser.embed(cast(Pixels, crop), bgr=True))
        return embeddings
