"""Read the operators of a TFLite file."""

from typing import Any, NamedTuple

from ai_edge_litert import schema_py_generated as schema

Tensor = Any  # The schema's `TensorT`, which has no type annotations.
OPERATOR_NAMES = {code: name for name, code in vars(schema.BuiltinOperator).items() if name.isupper()}


class Operator(NamedTuple):
    """One operator of a model's graph."""

    name: str  # As the schema has it, such as CONV_2D.
    version: int
    inputs: list[Tensor | None]  # An optional input that is left out is None.
    outputs: list[Tensor]
    options: Any  # The schema's options for this kind of operator.
    is_constant: list[bool]  # Whether the file holds the values of each input.


def operators(content: bytes) -> list[Operator]:
    """Return the operators of the model's main graph, in the order in which they run."""
    model = schema.ModelT.InitFromPackedBuf(content)
    graph = model.subgraphs[0]
    found = []
    for operator in graph.operators:
        code = model.operatorCodes[operator.opcodeIndex]
        # The schema has an old and a new field for the code. The larger one holds it.
        name = OPERATOR_NAMES[max(code.builtinCode, code.deprecatedBuiltinCode)]
        inputs = [graph.tensors[place] if place >= 0 else None for place in operator.inputs]
        outputs = [graph.tensors[place] for place in operator.outputs]
        is_constant = [tensor is not None and model.buffers[tensor.buffer].data is not None for tensor in inputs]
        found.append(Operator(name, code.version, inputs, outputs, operator.builtinOptions, is_constant))
    return found
