"""Time the networks on an Android phone, on its CPU and through NNAPI, with TFLite's `benchmark_model` over adb."""

import re
import shlex
import subprocess
from collections.abc import Mapping
from pathlib import Path

from benchmarks.report.results import Row, Rows
from edge_runtime.errors import KinlensError

REMOTE = "/data/local/tmp/kinlens"  # On the phone. adb may write and run programs under /data/local/tmp.
REMOTE_TOOL = f"{REMOTE}/benchmark_model"
REMOTE_MODEL = f"{REMOTE}/model.tflite"
WARM_UP_RUNS = 10
RUNS = 100
LOG_TAIL = 300  # An error quotes this many characters from the end of the tool's log, where it says what went wrong.
# The tool's flags for each column. NNAPI may not fall back on the CPU, or its time would be partly the CPU's.
BACKENDS = {
    "CPU, 1 thread": ["--use_xnnpack=true", "--num_threads=1"],
    "CPU, 4 threads": ["--use_xnnpack=true", "--num_threads=4"],
    "NNAPI": ["--use_xnnpack=false", "--use_nnapi=true", "--disable_nnapi_cpu=true", "--require_full_delegation=true"],
}


def describe_phone() -> str:
    """Return the maker, the model and the API level of the connected phone."""
    maker = _property("ro.product.manufacturer")
    model = _property("ro.product.model")
    level = _property("ro.build.version.sdk")
    return f"{maker} {model}, API level {level}"


def measure(tool: Path, models: Mapping[str, Path]) -> Rows:
    """Return a row for each model, with the mean milliseconds that the tool reports. Nothing is left on the phone."""
    _adb("shell", "mkdir", "-p", REMOTE)
    try:
        _adb("push", str(tool.absolute()), REMOTE_TOOL)
        _adb("shell", "chmod", "+x", REMOTE_TOOL)
        rows = []
        for name, file in models.items():
            _adb("push", str(file.absolute()), REMOTE_MODEL)
            row: Row = {"network": name}
            for title, flags in BACKENDS.items():
                row[f"{title}, ms"] = _time(flags)
            rows.append(row)
        return rows
    finally:
        _adb("shell", "rm", "-r", REMOTE, check=False)


def _time(flags: list[str]) -> float | str:
    """Return the milliseconds of the model that is on the phone, or a remark if NNAPI refuses part of it."""
    command = [REMOTE_TOOL, f"--graph={REMOTE_MODEL}", f"--warmup_runs={WARM_UP_RUNS}", f"--num_runs={RUNS}", *flags]
    log = _adb("shell", shlex.join(command), check=False)
    if "Disallowed CPU fallback" in log:
        return "not taken whole"
    match = re.search(r"Inference \(avg\): (?P<microseconds>[\d.e+]+)", log)
    if not match:
        raise KinlensError(f"benchmark_model failed: {_one_line(log)[-LOG_TAIL:]}")
    return round(float(match["microseconds"]) / 1000, 2)


def _property(name: str) -> str:
    return _adb("shell", "getprop", name).strip()


def _adb(*arguments: str, check: bool = True) -> str:
    """Run adb, and return all that it printed."""
    process = subprocess.run(["adb", *arguments], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if check and process.returncode:
        raise KinlensError(_one_line(process.stdout) or "adb failed")
    return process.stdout


def _one_line(text: str) -> str:
    return " ".join(text.split())
