import flatbuffers
import pytest
from ai_edge_litert import schema_py_generated as schema

from edge_runtime.device.metadata import for_apps
from edge_runtime.inference.manifest import ModelSpec
from export.checks import ExportError, check_int8
from export.nnapi import least_level, obstacles
from export.operators import OPERATOR_NAMES


def altered(kind, change):
    """The fast model, with its first operator of this kind changed."""
    model = schema.ModelT.InitFromPackedBuf(bytearray(ModelSpec.load("fast").path.read_bytes()))
    graph = model.subgraphs[0]
    operator = next(
        each for each in graph.operators if OPERATOR_NAMES[model.operatorCodes[each.opcodeIndex].builtinCode] == kind
    )
    change(
        model.operatorCodes[operator.opcodeIndex],
        operator,
        [graph.tensors[n] for n in (*operator.inputs, *operator.outputs)],
    )
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


@pytest.mark.parametrize("name", ["default", "fast", "group"])
def test_levels_of_the_shipped_models(name):
    spec = ModelSpec.load(name)
    assert (least_level(spec.path.read_bytes()), least_level(for_apps(spec))) == (29, 30)
    assert "API level 29" in spec.path.with_suffix(".md").read_text()
    assert "CONV_2D, needs API level 29" in " ".join(obstacles(spec.path.read_bytes(), 28))


@pytest.mark.parametrize(
    ("kind", "change", "reason"),
    [
        ("ADD", lambda code, *_: setattr(code, "version", 4), "version 4"),
        ("ADD", lambda code, *_: setattr(code, "builtinCode", schema.BuiltinOperator.GELU), "GELU, is not one"),
        ("ADD", lambda *given: setattr(given[2][0], "type", schema.TensorType.INT16), "not int8"),
        ("ADD", lambda *given: setattr(given[2][0], "shape", [1] * 5), "four dimensions"),
        ("ADD", lambda *given: given[2][0].quantization.scale.fill(0), "positive scale"),
        ("PAD", lambda *given: given[2][-1].quantization.zeroPoint.fill(5), "changes the scale"),
        ("CONV_2D", lambda *given: setattr(given[2][1].quantization, "quantizedDimension", 3), "per-channel scales"),
        ("CONV_2D", lambda *given: given[2][1].quantization.zeroPoint.fill(1), "not symmetric"),
        ("CONV_2D", lambda *given: given[2][2].quantization.scale.fill(1), "bias whose scale"),
        ("CONV_2D", lambda _, operator, tensors: setattr(operator, "inputs", operator.inputs[:2]), "no bias"),
        ("RESHAPE", lambda *given: setattr(given[2][1], "buffer", 0), "not constant"),
    ],
)
def test_what_would_split_is_named(kind, change, reason):
    assert reason in " ".join(obstacles(altered(kind, change), 31))


def test_export_fails_on_a_model_that_would_split():
    with pytest.raises(ExportError, match="NNAPI would split"):
        check_int8(altered("ADD", lambda code, *_: setattr(code, "version", 4)))
