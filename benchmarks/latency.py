"""The survey's networks beside ours, float and int8, on one thread."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from benchmarks import savchenko
from benchmarks.results import Rows
from edge_runtime.device.system import describe_device
from edge_runtime.device.timing import interleaved
from edge_runtime.faces.align import CROP_SIZE
from edge_runtime.inference.manifest import ModelSpec
from edge_runtime.inference.model import Model
from export.nnapi import NAMES

CHECKPOINTS = Path(__file__).parent.parent / "training/checkpoints"
PEER = ("Savchenko", "float")


def measure(frozen_graph: Path, scratch: Path) -> Rows:
    files: dict[tuple[str, str], Path] = {}
    for name, form, content in _contestants(frozen_graph):
        files[name, form] = scratch / f"{len(files)}.tflite"
        files[name, form].write_bytes(content)
    jobs = {str(key): job(file) for key, file in files.items()}
    ms, rows = interleaved(jobs, rounds=100), list[dict[str, object]]()
    for key, file in files.items():
        size, parameters, products = cost(file.read_bytes())
        rows.append(
            {
                **{"network": key[0], "form": key[1], "input": size, "parameters, M": round(parameters / 1e6, 2)},
                **{"multiply-adds, M": round(products / 1e6), "MB": round(file.stat().st_size / 1e6, 2)},
                **{
                    "ms": round(ms[str(key)], 2),
                    "times as fast as Savchenko's": round(ms[str(PEER)] / ms[str(key)], 1),
                },
            }
        )
    return rows


def has_int8_dot_product() -> bool:
    """Tell whether this processor has the instruction that makes int8 several times as fast as float."""
    return any(feature in describe_device() for feature in ("vnni", "asimddp"))


def job(file: Path) -> Callable[[], object]:
    model = Model(file)
    image = np.random.default_rng(0).integers(-100, 100, (model.input_size, model.input_size, 3))
    return partial(model, image.astype(model.input_type))


def cost(content: bytes) -> tuple[int, int, int]:
    """The input's side; and the parameters and multiply-adds of the convolutions and dense layers."""
    model = schema.ModelT.InitFromPackedBuf(content)
    graph, parameters, products = model.subgraphs[0], 0, 0
    for operator in graph.operators:
        if NAMES[model.operatorCodes[operator.opcodeIndex].builtinCode] in (
            "CONV_2D",
            "DEPTHWISE_CONV_2D",
            "FULLY_CONNECTED",
        ):
            weights, output = (
                graph.tensors[place].shape.astype(int) for place in (operator.inputs[1], operator.outputs[0])
            )
            parameters += weights.prod() + output[-1]
            products += weights.prod() * output[:-1].prod()
    return int(graph.tensors[graph.inputs[0]].shape[1]), int(parameters), int(products)


def by_model(rows: Rows) -> dict[str, float]:
    """The milliseconds of the networks in the accuracy table."""
    times = {(row["network"], row["form"]): float(str(row["ms"])) for row in rows}
    return {key[0]: times[key] for key in (("default", "int8"), ("fast", "int8"), PEER)}


def _contestants(frozen_graph: Path) -> Iterator[tuple[str, str, bytes]]:
    import tensorflow as tf

    from benchmarks.architectures import ARCHITECTURES
    from export.convert import converter_of, float_file
    from training.network.checkpoint import load_network

    for tier in ("default", "fast"):
        yield tier, "int8", ModelSpec.load(tier).path.read_bytes()
        yield tier, "float", float_file(load_network(CHECKPOINTS / f"{tier}.npz"), CROP_SIZE)
    makers = {"Savchenko": (partial(savchenko.converter_of, frozen_graph), savchenko.SIZE)}
    for name, build in ARCHITECTURES.items():
        network = build()
        makers[name] = partial(converter_of, network, network.input_shape[1]), network.input_shape[1]
    for name, (make, size) in makers.items():
        yield name, "float", make().convert()
        converter = make()
        noise = np.random.default_rng(0).uniform(-100, 100, (4, 1, 1, size, size, 3)).astype(np.float32)
        converter.optimizations, converter.representative_dataset = (
            [tf.lite.Optimize.DEFAULT],
            partial(map, list, noise),
        )
        yield name, "int8", converter.convert()
