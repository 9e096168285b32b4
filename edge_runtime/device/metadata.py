"""Rewrite a model file as apps expect one: plain pixels in, floats out, and TFLite's standard metadata."""

from typing import Any, NamedTuple

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from edge_runtime.inference.manifest import ModelSpec

# Values of the enums and unions in TFLite's metadata_schema.fbs.
COLOR_SPACE_RGB = 1
FEATURE_PROPERTIES = 1
IMAGE_PROPERTIES = 2
NORMALIZATION_OPTIONS = 1
# The description of each output, by its name without the number of a stride. One of your own may have none.
OUTPUT_DESCRIPTIONS = {
    "age": "Logits of the ages 0 to 100.",
    "gender": "A logit, positive for male.",
    "identity": "An embedding, to be scaled to unit length.",
    "kinship": "An embedding, to be scaled to unit length.",
    "human": "A logit, positive for a human face.",
    "logits": "For each cell of this stride, two logits of a face.",
    "geometry": "For each cell of this stride, a box and five landmarks.",
}


def for_apps(spec: ModelSpec) -> bytes:
    """Return an int8 model with a uint8 input and float outputs. The numbers inside stay the same.

    LiteRT.js and Android's Support Library have no int8 tensors.
    """
    model = schema.ModelT.InitFromPackedBuf(spec.path.read_bytes())
    graph = model.subgraphs[0]

    # Each old input or output becomes an inner tensor, with a new outer one and an operator between the two.
    (inner_input,) = graph.inputs
    outer = {inner_input: _add_tensor(graph, inner_input, "image", schema.TensorType.UINT8)}
    graph.operators.insert(
        0, _operator(model, schema.BuiltinOperator.QUANTIZE, version=1, source=outer[inner_input], target=inner_input)
    )
    for name, inner in zip(spec.outputs, graph.outputs, strict=True):
        outer[inner] = _add_tensor(graph, inner, name, schema.TensorType.FLOAT32)
        graph.operators.append(
            _operator(model, schema.BuiltinOperator.DEQUANTIZE, version=2, source=inner, target=outer[inner])
        )
    graph.inputs = [outer[inner_input]]
    graph.outputs = [outer[inner] for inner in graph.outputs]
    (signature,) = model.signatureDefs
    for end in signature.inputs + signature.outputs:
        end.tensorIndex = outer[end.tensorIndex]

    model.metadata.append(schema.MetadataT("TFLITE_METADATA", len(model.buffers)))
    model.buffers.append(schema.BufferT(np.frombuffer(_metadata(spec), np.uint8)))
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def _add_tensor(graph: Any, like: int, name: str, tensor_type: int) -> int:
    """Add a tensor of the same shape as another, and return its index. One of uint8 holds plain pixels."""
    is_pixels = tensor_type == schema.TensorType.UINT8
    quantization = schema.QuantizationParametersT(scale=[1 / 128], zeroPoint=[128]) if is_pixels else None
    graph.tensors.append(schema.TensorT(graph.tensors[like].shape, tensor_type, name=name, quantization=quantization))
    return len(graph.tensors) - 1


def _operator(model: Any, code: int, version: int, source: int, target: int) -> Any:
    """Make an operator from one tensor to another, and list its kind in the model if it is new."""
    codes = [each.builtinCode for each in model.operatorCodes]
    if code not in codes:
        model.operatorCodes.append(schema.OperatorCodeT(code, version=version, builtinCode=code))
        codes.append(code)
    return schema.OperatorT(codes.index(code), [source], [target])


def _metadata(spec: ModelSpec) -> bytes:
    """Write the tables of metadata_schema.fbs, whose own Python writers are no longer released."""
    writer = _TableWriter()
    table = writer.table
    scaling = table(options_type=NORMALIZATION_OPTIONS, options=table(mean=np.array([128]), std=np.array([128])))
    extremes = table(max=np.array([255]), min=np.array([0]))
    image = table(
        name="image",
        description="RGB pixels.",
        dimension_names=None,
        content=table(properties_type=IMAGE_PROPERTIES, properties=table(color_space=COLOR_SPACE_RGB)),
        process_units=[scaling],
        stats=extremes,
    )
    outputs = [
        table(
            name=name,
            description=OUTPUT_DESCRIPTIONS.get(name.rstrip("0123456789")),
            dimension_names=None,
            content=table(properties_type=FEATURE_PROPERTIES, properties=table()),
        )
        for name in spec.outputs
    ]
    graph = table(name=None, description=None, input_tensor_metadata=[image], output_tensor_metadata=outputs)
    root = table(
        name=f"kinlens {spec.path.stem}",
        description="See SPECIFICATION.md in its bundle.",
        version=spec.id,
        subgraph_metadata=[graph],
        author="kinlens",
        license=spec.licence,
        associated_files=None,
        min_parser_version="1.0.0",
    )
    return writer.finish(root, identifier=b"M001")


class _Offset(NamedTuple):
    """Refers to something that is already in the buffer."""

    position: int


class _TableWriter:
    """Writes FlatBuffers tables without generated code."""

    def __init__(self) -> None:
        self._builder = flatbuffers.Builder()

    def table(self, **fields: Any) -> _Offset:
        """Write a table. Only the order of its fields counts, so each must be given, as None if it is absent.

        A field is a byte, a string, an array of floats, a table, or a list of tables.
        """
        values = [self._written(value) for value in fields.values()]
        self._builder.StartObject(len(values))
        for slot, value in enumerate(values):
            if isinstance(value, _Offset):
                self._builder.PrependUOffsetTRelativeSlot(slot, value.position, 0)
            elif value is not None:
                self._builder.PrependUint8Slot(slot, value, 0)
        return _Offset(self._builder.EndObject())

    def finish(self, root: _Offset, identifier: bytes) -> bytes:
        """Return the whole buffer."""
        self._builder.Finish(root.position, identifier)
        return bytes(self._builder.Output())

    def _written(self, value: Any) -> Any:
        """Write a value that lies outside its table, and return its offset. Return any other as it is."""
        builder = self._builder
        if isinstance(value, list):
            builder.StartVector(elemSize=4, numElems=len(value), alignment=4)
            for item in reversed(value):
                builder.PrependUOffsetTRelative(item.position)
            return _Offset(builder.EndVector())
        if isinstance(value, np.ndarray):
            return _Offset(builder.CreateNumpyVector(value.astype(np.float32)))
        return _Offset(builder.CreateString(value)) if isinstance(value, str) else value
