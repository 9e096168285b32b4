"""Run a published face recogniser, such as MBF, in ONNX Runtime."""

from pathlib import Path

import cv2
import onnxruntime

from edge_runtime.arrays import Floats, Pixels
from training.network.published import load_published

EMBEDDING_SIZE = 512  # MBF's.
MID_GREY = 127.5  # These networks take pixels from -1 to 1.


class Recogniser:
    """Embeds faces on one thread, with a network from an .espdl or an ONNX file."""

    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(load_published(path).SerializeToString(), options)

    def embed(self, crop: Pixels, bgr: bool = False) -> Floats:
        """Return the embedding of an aligned 112 x 112 crop. It is not scaled to length one."""
        blob = cv2.dnn.blobFromImage(crop, 1 / MID_GREY, mean=(MID_GREY, MID_GREY, MID_GREY), swapRB=bgr)
        input_name = self._session.get_inputs()[0].name
        embedding: Floats = self._session.run(None, {input_name: blob})[0].ravel()
        return embedding
