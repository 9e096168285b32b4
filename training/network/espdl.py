"""Read one of Espressif's `.espdl` face recognisers as a float ONNX model.

Such a file is a 16-byte header and a FlatBuffer that mirrors an ONNX graph. A tensor holds integers and one exponent:
each value is its integer times two to that power. A kernel is stored as outputs / 16 x height x width x inputs x 16.
"""

import struct
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from flatbuffers import number_types
from flatbuffers.table import Table
from onnx import helper, numpy_helper

from edge_runtime.arrays import Floats, Indices
from edge_runtime.errors import KinlensError
from edge_runtime.faces.align import CROP_SIZE

HEADER_BYTES = 16
KERNEL_BLOCK = 16  # This many output channels are stored side by side.
EMBEDDING_SIZE = 512

# These are the positions of the fields in each kind of FlatBuffer table.
MODEL_GRAPH = 7
GRAPH_NODES, GRAPH_TENSORS = 0, 2
NODE_INPUTS, NODE_OUTPUTS, NODE_OPERATOR, NODE_ATTRIBUTES = 0, 1, 3, 5
ATTRIBUTE_NAME, ATTRIBUTE_INT, ATTRIBUTE_INTS = 0, 5, 11
TENSOR_SHAPE, TENSOR_TYPE, TENSOR_NAME, TENSOR_BYTES, TENSOR_EXPONENTS = 0, 1, 6, 8, 13
INTEGER_TYPES: dict[int, type] = {3: np.int8, 5: np.int16, 6: np.int32}


def read_espdl(path: Path) -> onnx.ModelProto:
    """Return a model from `face` (n x 3 x 112 x 112, RGB in [-1, 1]) to `embedding` (n x 512)."""
    body = path.read_bytes()[HEADER_BYTES:]
    try:
        graph = _Record(body, int.from_bytes(body[:4], "little")).child(MODEL_GRAPH)
        weights = {tensor.text(TENSOR_NAME): _dequantize(tensor) for tensor in graph.children(GRAPH_TENSORS)}
        nodes = [_convert_node(node, weights) for node in graph.children(GRAPH_NODES)]
        nodes[0].input[0] = "face"
        nodes[-1].output[0] = "unflattened"
    except (struct.error, IndexError, KeyError, TypeError, ValueError) as error:
        raise KinlensError(f"{path} is not an .espdl face recogniser") from error
    nodes.append(helper.make_node("Flatten", nodes[-1].output, ["embedding"]))
    face = helper.make_tensor_value_info("face", onnx.TensorProto.FLOAT, ["n", 3, CROP_SIZE, CROP_SIZE])
    embedding = helper.make_tensor_value_info("embedding", onnx.TensorProto.FLOAT, ["n", EMBEDDING_SIZE])
    constants = [numpy_helper.from_array(np.ascontiguousarray(values), name) for name, values in weights.items()]
    recogniser = helper.make_graph(nodes, "recogniser", [face], [embedding], constants)
    return helper.make_model(recogniser, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)


class _Record(Table):  # type: ignore[misc]
    """A FlatBuffer table whose fields are read by position."""

    def offset(self, field: int) -> int:
        return int(self.Offset(4 + 2 * field))

    def child(self, field: int) -> _Record:
        return _Record(self.Bytes, self.Indirect(self.Pos + self.offset(field)))

    def children(self, field: int) -> list[_Record]:
        return [_Record(self.Bytes, self.Indirect(item)) for item in self._items(field)]

    def text(self, field: int) -> str:
        return str(self.String(self.Pos + self.offset(field)), "utf-8")

    def texts(self, field: int) -> list[str]:
        return [str(self.String(item), "utf-8") for item in self._items(field)]

    def integer(self, field: int, dtype: type) -> int:
        return int(np.frombuffer(self.Bytes, dtype, 1, self.Pos + self.offset(field))[0])

    def integers(self, field: int) -> list[int]:
        return list(self.GetVectorAsNumpy(number_types.Int64Flags, self.offset(field)).tolist())

    def _items(self, field: int) -> range:
        """Return where each entry of a vector of tables or strings lies."""
        if not (offset := self.offset(field)):
            return range(0)
        start = self.Vector(offset)
        return range(start, start + 4 * self.VectorLen(offset), 4)


def _dequantize(tensor: _Record) -> Floats:
    shape = tensor.integers(TENSOR_SHAPE)
    (exponent,) = tensor.integers(TENSOR_EXPONENTS)
    dtype = INTEGER_TYPES[tensor.integer(TENSOR_TYPE, np.int32)]
    start = tensor.Vector(tensor.offset(TENSOR_BYTES))
    integers: Indices = np.frombuffer(tensor.Bytes, dtype, int(np.prod(shape)), start)
    return np.ldexp(integers.reshape(shape).astype(np.float32), exponent)


def _convert_node(node: _Record, weights: dict[str, Floats]) -> onnx.NodeProto:
    """Return the ONNX node, and put its kernel in `weights` into ONNX's layout."""
    operator = node.text(NODE_OPERATOR)
    inputs = node.texts(NODE_INPUTS)
    attributes = {attribute.text(ATTRIBUTE_NAME): attribute for attribute in node.children(NODE_ATTRIBUTES)}
    options: dict[str, Any] = {}
    match operator:
        case "Conv":
            options = {name: attributes[name].integers(ATTRIBUTE_INTS) for name in ("pads", "strides")}
            options["group"] = attributes["group"].integer(ATTRIBUTE_INT, np.int64)
            weights[inputs[1]] = _unpack_kernel(weights[inputs[1]], depthwise=options["group"] > 1)
        case "Gemm":
            options = {"transB": 1}
            weights[inputs[1]] = _unpack_kernel(weights[inputs[1]], depthwise=False)[:, :, 0, 0]
        case "Concat":
            options = {"axis": 1}
        case "Transpose":  # It puts the channels first, where ONNX has them already.
            operator = "Identity"
    return helper.make_node(operator, inputs, node.texts(NODE_OUTPUTS), **options)


def _unpack_kernel(packed: Floats, depthwise: bool) -> Floats:
    """Return the kernel as outputs x inputs x height x width."""
    height, width, inputs, outputs = packed.shape
    if depthwise:
        inputs, outputs = outputs, inputs
    blocks = packed.reshape(outputs // KERNEL_BLOCK, height, width, inputs, KERNEL_BLOCK)
    return blocks.transpose(0, 4, 3, 1, 2).reshape(outputs, inputs, height, width)
