"""Would TFLite's NNAPI delegate take all of an int8 model, at an Android API level?

Operators, versions and levels are those of `NNAPIDelegateKernel::Validate` in LiteRT's
tflite/delegates/nnapi/nnapi_delegate.cc (f6745779). The rules of quantization are those of the NDK's NeuralNetworks.h.
A device's driver may still refuse what both allow.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from export.operators import Operator, Tensor, operators

LEVELS = (27, 28, 29, 30, 31)  # NNAPI 1.0 to 1.3, and the later feature levels
Type = schema.TensorType


class Rule(NamedTuple):
    """What NNAPI asks of one kind of operator."""

    level: int  # It is taken in int8 from this API level on.
    version: int | None  # This is the newest version of it that is taken.
    keeps_scale: bool = False  # Its output must be quantized as its input is.
    weights_axis: int | None = None  # Per-channel scales must run along this axis.


RULES = {
    "ADD": Rule(27, 2),
    "AVERAGE_POOL_2D": Rule(27, 2, keeps_scale=True),
    "CONCATENATION": Rule(27, 2),
    "CONV_2D": Rule(29, 5, weights_axis=0),
    "DEPTHWISE_CONV_2D": Rule(29, 3, weights_axis=3),
    "DEPTH_TO_SPACE": Rule(27, None, keeps_scale=True),
    "DEQUANTIZE": Rule(29, 2),
    "FULLY_CONNECTED": Rule(29, 5),
    "MAX_POOL_2D": Rule(27, 2, keeps_scale=True),
    "MEAN": Rule(29, 2, keeps_scale=True),
    "MUL": Rule(27, 2),
    "PAD": Rule(29, 2, keeps_scale=True),
    "QUANTIZE": Rule(30, 2),
    "RELU": Rule(27, 2, keeps_scale=True),
    "RELU6": Rule(27, 2, keeps_scale=True),
    "RESHAPE": Rule(27, 1, keeps_scale=True),
    "RESIZE_BILINEAR": Rule(29, 3, keeps_scale=True),
    "RESIZE_NEAREST_NEIGHBOR": Rule(29, 3, keeps_scale=True),
    "STRIDED_SLICE": Rule(28, 2, keeps_scale=True),
}


def least_level(content: bytes) -> int | None:
    """Return the lowest API level at which NNAPI takes the whole model, or None if there is none."""
    return next((level for level in LEVELS if not obstacles(content, level)), None)


def obstacles(content: bytes, level: int) -> list[str]:
    """Return each reason for which an operator would stay on the CPU at this API level."""
    return [
        f"operator {place}, {operator.name}, {reason}"
        for place, operator in enumerate(operators(content))
        for reason in _faults(operator, level)
    ]


def _faults(operator: Operator, level: int) -> Iterator[str]:
    name, version, options = operator.name, operator.version, operator.options
    if not (rule := RULES.get(name)):
        yield "is not one that is known to be taken in int8"
        return
    inputs = [tensor for tensor in operator.inputs if tensor is not None]
    output = operator.outputs[0]
    source, *others = inputs
    signed = {"QUANTIZE": [output], "DEQUANTIZE": [source]}.get(name, [source, output])
    if any(tensor.type != Type.INT8 for tensor in signed):
        yield "is not int8"
        return
    if level < rule.level:
        yield f"needs API level {rule.level}"
    if rule.version and version > rule.version:
        yield f"has version {version}, over {rule.version}"
    if any(len(tensor.shape) > 4 for tensor in (*inputs, output)):
        yield "has a tensor of over four dimensions"
    if not all(len(_scales(tensor)) == 1 and _scales(tensor)[0] > 0 for tensor in signed):
        yield "has a tensor without one positive scale"
    elif rule.keeps_scale and _quantization(source) != _quantization(output):
        yield "changes the scale or the zero point"
    elif name == "DEQUANTIZE" and level < 30 and _quantization(source)[1]:
        yield "needs API level 30 for a zero point"
    if name in ("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED"):
        yield from _weight_faults(name, rule, *inputs)
    if name.startswith(("RESHAPE", "RESIZE")) and others and not operator.is_constant[1]:
        yield "takes a shape that is not constant"
    if name.startswith("RESIZE") and level < 30 and (options.alignCorners or options.halfPixelCenters):
        yield "needs API level 30 to align corners or centres"
    if name == "FULLY_CONNECTED" and level < 30 and options.keepNumDims:
        yield "needs API level 30 to keep its dimensions"
    if name == "CONCATENATION" and options.fusedActivationFunction:
        yield "has an activation"
    if name == "AVERAGE_POOL_2D" and options.filterWidth * options.filterHeight > 256:
        yield "has a window of over 256 cells"


def _weight_faults(name: str, rule: Rule, source: Tensor, weights: Tensor, bias: Tensor = None) -> Iterator[str]:
    scales = _scales(weights)
    if weights.type != Type.INT8 or not len(scales) or not (scales > 0).all():
        yield "has weights that are not int8 with positive scales"
    elif len(scales) > 1 and weights.quantization.quantizedDimension != rule.weights_axis:
        yield "has per-channel scales that NNAPI does not take"
    elif len(scales) > 1 and np.any(weights.quantization.zeroPoint):
        yield "has per-channel weights that are not symmetric"
    if bias is None:
        if name != "FULLY_CONNECTED":
            yield "has no bias"
    elif bias.type != Type.INT32 or np.any(bias.quantization.zeroPoint):
        yield "has a bias that is not int32 about zero"
    elif len(_scales(bias)) != len(scales) or not np.allclose(_scales(bias), _scales(source) * scales, 1e-3, 0):
        yield "has a bias whose scale is not the input's times the weights'"


def _scales(tensor: Tensor) -> Any:
    return np.array([] if not tensor.quantization or tensor.quantization.scale is None else tensor.quantization.scale)


def _quantization(tensor: Tensor) -> tuple[float, int]:
    return tensor.quantization.scale[0], tensor.quantization.zeroPoint[0]
