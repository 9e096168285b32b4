"""Check that a model file is fit to run fast everywhere."""

from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from edge_runtime.errors import KinlensError
from export.nnapi import obstacles

ANDROID_11 = 30  # A model must run whole on NNAPI from this API level on.


class ExportError(KinlensError):
    """A converted model is not fit to ship."""


def check_int8(content: bytes) -> None:
    """Raise `ExportError` unless the file is all int8, takes bytes, and runs whole on both NNAPI and XNNPACK."""
    interpreter = Interpreter(model_content=content)
    interpreter.allocate_tensors()
    if floats := [t["name"] for t in interpreter.get_tensor_details() if t["dtype"] not in (np.int8, np.int32)]:
        raise ExportError(f"tensors that are not int8: {', '.join(floats[:3])}")
    if refused := obstacles(content, ANDROID_11):
        raise ExportError(f"NNAPI would split the model at API level {ANDROID_11}: {'; '.join(refused[:3])}")
    (image,) = interpreter.get_input_details()
    outputs = interpreter.get_output_details()
    if image["quantization"] != (1 / 128, 0):
        raise ExportError(f"the input is not the pixel minus 128: its quantization is {image['quantization']}")
    partitions = [operator for operator in interpreter._get_ops_details() if operator["op_name"] == "DELEGATE"]
    whole = len(partitions) == 1 and image["index"] in partitions[0]["inputs"]
    if not whole or any(output["index"] not in partitions[0]["outputs"] for output in outputs):
        raise ExportError(f"XNNPACK does not run the whole model as one partition: it makes {len(partitions)}")


def check_drift(drift: dict[str, float], limits: dict[str, float]) -> None:
    """Raise `ExportError` if a measure of drift is over its limit, or is NaN."""
    beyond = [
        f"{name} by {drift[name]:.3g}, over {limit}" for name, limit in limits.items() if not drift[name] <= limit
    ]
    if beyond:
        raise ExportError(f"the int8 model drifts from the float one: {'; '.join(beyond)}")


def interface(content: bytes) -> dict[str, Any]:
    """Return the input and the outputs, as the manifest has them."""
    interpreter = Interpreter(model_content=content)
    names = {each["index"]: name for name, each in interpreter.get_signature_runner().get_output_details().items()}
    (image,) = interpreter.get_input_details()
    values = "pixel - 128" if image["dtype"] == np.int8 else "(pixel - 128) / 128"
    return {
        "input": {
            "shape": image["shape"].tolist(),
            "type": image["dtype"].__name__,
            "colours": "RGB",
            "values": values,
        },
        "outputs": {names[each["index"]]: int(each["shape"][-1]) for each in interpreter.get_output_details()},
    }
