"""A model file as apps expect one: plain pixels in, floats out, and TFLite's standard metadata."""

from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from edge_runtime.inference.manifest import ModelSpec

RGB, FEATURE, IMAGE, NORMALIZATION = 1, 1, 2, 1  # values of the metadata schema's enums and unions
MEANINGS = {
    "age": "Logits of the ages 0 to 100.",
    "gender": "A logit, positive for male.",
    "identity": "An embedding, to be scaled to unit length.",
    "kinship": "An embedding, to be scaled to unit length.",
    "logits": "For each cell of this stride, two logits of a face.",
    "geometry": "For each cell of this stride, a box and five landmarks.",
}


def for_apps(spec: ModelSpec) -> bytes:
    """LiteRT.js and Android's Support Library have no int8 tensors. The numbers inside stay the same."""
    model = schema.ModelT.InitFromPackedBuf(spec.path.read_bytes())
    graph, (signature,) = model.subgraphs[0], model.signatureDefs
    outer = {graph.inputs[0]: _add_tensor(graph, graph.inputs[0], "image", schema.TensorType.UINT8)}
    graph.operators.insert(
        0, _operator(model, schema.BuiltinOperator.QUANTIZE, 1, outer[graph.inputs[0]], graph.inputs[0])
    )
    for name, inner in zip(spec.outputs, graph.outputs, strict=True):
        outer[inner] = _add_tensor(graph, inner, name, schema.TensorType.FLOAT32)
        graph.operators.append(_operator(model, schema.BuiltinOperator.DEQUANTIZE, 2, inner, outer[inner]))
    graph.inputs, graph.outputs = ([outer[inner] for inner in ends] for ends in (graph.inputs, graph.outputs))
    for end in (*signature.inputs, *signature.outputs):
        end.tensorIndex = outer[end.tensorIndex]
    model.metadata.append(schema.MetadataT("TFLITE_METADATA", len(model.buffers)))
    model.buffers.append(schema.BufferT(np.frombuffer(_metadata(spec), np.uint8)))
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def _add_tensor(graph: Any, like: int, name: str, kind: int) -> int:
    pixels = schema.QuantizationParametersT(scale=[1 / 128], zeroPoint=[128])
    quantization = pixels if kind == schema.TensorType.UINT8 else None
    graph.tensors.append(schema.TensorT(graph.tensors[like].shape, kind, name=name, quantization=quantization))
    return len(graph.tensors) - 1


def _operator(model: Any, code: int, version: int, source: int, target: int) -> Any:
    if code not in (codes := [each.builtinCode for each in model.operatorCodes]):
        model.operatorCodes.append(schema.OperatorCodeT(code, version=version, builtinCode=code))
    return schema.OperatorT([*codes, code].index(code), [source], [target])


def _metadata(spec: ModelSpec) -> bytes:
    """Each table lists its fields in the order of metadata_schema.fbs, whose Python writers are no longer released."""
    builder = flatbuffers.Builder()

    def table(*fields: Any) -> tuple[int]:
        values = [offset(field) for field in fields]
        builder.StartObject(len(fields))
        for slot, value in enumerate(values):
            if isinstance(value, tuple):
                builder.PrependUOffsetTRelativeSlot(slot, value[0], 0)
            elif value is not None:
                builder.PrependUint8Slot(slot, value, 0)
        return (builder.EndObject(),)

    def offset(field: Any) -> Any:
        if isinstance(field, list):
            builder.StartVector(4, len(field), 4)
            for (each,) in reversed(field):
                builder.PrependUOffsetTRelative(each)
            return (builder.EndVector(),)
        if isinstance(field, np.ndarray):
            return (builder.CreateNumpyVector(field.astype(np.float32)),)
        return (builder.CreateString(field),) if isinstance(field, str) else field

    scaling = table(NORMALIZATION, table(np.array([128]), np.array([128])))
    extremes = table(np.array([255]), np.array([0]))
    image = table("image", "RGB pixels.", None, table(IMAGE, table(RGB)), [scaling], extremes)
    outputs = [table(name, MEANINGS[name.rstrip("0123456789")], None, table(FEATURE, table())) for name in spec.outputs]
    graph = table(None, None, [image], outputs)
    about = "See SPECIFICATION.md in its bundle."
    (root,) = table(f"kinlens {spec.path.stem}", about, spec.id, [graph], "kinlens", spec.licence, None, "1.0.0")
    builder.Finish(root, b"M001")
    return bytes(builder.Output())
