"""Time the survey's networks beside ours, as float and as int8, on one thread."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.peers import savchenko
from benchmarks.peers.architectures import ARCHITECTURES
from benchmarks.report.results import Rows
from benchmarks.speed.networks import NOISE_RANGE, cost, job
from edge_runtime.arrays import Floats
from edge_runtime.device.system import describe_device
from edge_runtime.device.timing import interleaved
from edge_runtime.faces.align import CROP_SIZE
from edge_runtime.inference.manifest import ModelSpec
from edge_runtime.inference.model import Model
from edge_runtime.inference.tiers import TIERS
from export.convert import converter_of, float_file, to_int8
from export.kernels import with_small_kernels
from training.network.checkpoint import load_network

CHECKPOINTS = Path(__file__).parents[2] / "training/checkpoints"
ROUNDS = 100
CALIBRATION_PICTURES = 4  # They are noise. The files that they calibrate are only timed, so any ranges will do.
DOT_PRODUCT_FEATURES = ("vnni", "asimddp")  # The processor's flags on x86 and on ARM.


class Variant(NamedTuple):
    """Names one row of the table."""

    network: str
    form: str  # It is "float" or "int8".


REFERENCE = Variant(
    savchenko.NAME, "float"
)  # The form in which it is published, and in which its accuracy is measured.


def measure(frozen_graph: Path, scratch: Path) -> Rows:
    """Return a row for each form of each network, with its size and its median time for one face."""
    files: dict[Variant, Path] = {}
    for number, (variant, content) in enumerate(_convert_all(frozen_graph)):
        files[variant] = scratch / f"{number}.tflite"
        files[variant].write_bytes(content)
    times = interleaved({str(variant): job(file) for variant, file in files.items()}, ROUNDS)

    rows: Rows = []
    for variant, file in files.items():
        counts = cost(file.read_bytes())
        ms = times[str(variant)]
        rows.append(
            {
                "network": variant.network,
                "form": variant.form,
                "input": int(Model(file).input_size),
                "parameters, M": round(counts.parameters / 1e6, 2),
                "multiply-adds, M": round(counts.multiply_adds / 1e6),
                "MB": round(file.stat().st_size / 1e6, 2),
                "ms": round(ms, 2),
                "times as fast as Savchenko's": round(times[str(REFERENCE)] / ms, 1),
            }
        )
    return rows


def has_int8_dot_product() -> bool:
    """Tell whether this processor has the instruction that makes int8 several times as fast as float."""
    return any(feature in describe_device() for feature in DOT_PRODUCT_FEATURES)


def by_model(rows: Rows) -> dict[str, float]:
    """Pick from the table the milliseconds of the models whose accuracy is measured."""
    times = {Variant(str(row["network"]), str(row["form"])): float(str(row["ms"])) for row in rows}
    variants = [Variant(tier, "int8") for tier in TIERS] + [REFERENCE]
    return {variant.network: times[variant] for variant in variants}


def _convert_all(frozen_graph: Path) -> Iterator[tuple[Variant, bytes]]:
    """Yield the bytes of each TFLite file."""
    for tier in TIERS:
        yield Variant(tier, "int8"), ModelSpec.load(tier).path.read_bytes()
        network = with_small_kernels(load_network(CHECKPOINTS / f"{tier}.npz"), _noise(CROP_SIZE, (-1, 1)))
        yield Variant(tier, "float"), float_file(network, CROP_SIZE)

    yield from _both_forms(savchenko.NAME, partial(savchenko.converter_of, frozen_graph), savchenko.INPUT_SIZE)
    for name, build in ARCHITECTURES.items():
        network = build()
        size = network.input_shape[1]
        yield from _both_forms(name, partial(converter_of, network, size), size)


def _both_forms(name: str, make_converter: Callable[[], Any], size: int) -> Iterator[tuple[Variant, bytes]]:
    yield Variant(name, "float"), make_converter().convert()
    yield Variant(name, "int8"), to_int8(make_converter(), _noise(size, NOISE_RANGE))


def _noise(size: int, limits: tuple[int, int]) -> Floats:
    return np.random.default_rng(0).uniform(*limits, (CALIBRATION_PICTURES, size, size, 3)).astype(np.float32)
