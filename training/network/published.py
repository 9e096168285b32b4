"""Open a published network, in either of the formats that the teachers and the peers come in."""

from pathlib import Path

import onnx
from google.protobuf.message import DecodeError
from onnx import numpy_helper

from edge_runtime.arrays import Floats
from edge_runtime.errors import KinlensError
from training.network.espdl import read_espdl


def load_published(path: Path) -> onnx.ModelProto:
    """Read an ONNX file, or one of Espressif's `.espdl` files."""
    if path.suffix.lower() == ".espdl":
        return read_espdl(path)
    try:
        return onnx.load(path)
    except DecodeError as error:
        raise KinlensError(f"{path} is not an ONNX file") from error


def load_graph(path: Path) -> tuple[onnx.GraphProto, dict[str, Floats]]:
    """Return a published network's graph, and its weights by name."""
    graph = load_published(path).graph
    return graph, {tensor.name: numpy_helper.to_array(tensor).copy() for tensor in graph.initializer}
