"""TFLite's `benchmark_model` on an Android phone over adb: the CPU against NNAPI."""

import re
import shlex
import subprocess
from collections.abc import Mapping
from pathlib import Path

from benchmarks.results import Rows
from edge_runtime.errors import KinlensError

REMOTE = "/data/local/tmp/kinlens"
BACKENDS = {
    "CPU, 1 thread": ["--use_xnnpack=true", "--num_threads=1"],
    "CPU, 4 threads": ["--use_xnnpack=true", "--num_threads=4"],
    "NNAPI": ["--use_xnnpack=false", "--use_nnapi=true", "--disable_nnapi_cpu=true", "--require_full_delegation=true"],
}


def describe_phone() -> str:
    maker, model, level = (
        _adb("shell", "getprop", f"ro.{name}").strip()
        for name in ("product.manufacturer", "product.model", "build.version.sdk")
    )
    return f"{maker} {model}, API level {level}"


def measure(tool: Path, models: Mapping[str, Path]) -> Rows:
    """The mean milliseconds that the tool reports."""
    _adb("shell", "mkdir", "-p", REMOTE)
    try:
        _adb("push", str(tool.absolute()), f"{REMOTE}/benchmark_model")
        _adb("shell", "chmod", "+x", f"{REMOTE}/benchmark_model")
        rows: Rows = []
        for name, file in models.items():
            _adb("push", str(file.absolute()), f"{REMOTE}/model.tflite")
            rows.append({"network": name, **{f"{title}, ms": _time(flags) for title, flags in BACKENDS.items()}})
        return rows
    finally:
        _adb("shell", "rm", "-r", REMOTE, check=False)


def _time(flags: list[str]) -> float | str:
    command = [
        f"{REMOTE}/benchmark_model",
        f"--graph={REMOTE}/model.tflite",
        "--warmup_runs=10",
        "--num_runs=100",
        *flags,
    ]
    log = _adb("shell", shlex.join(command), check=False)
    if "Disallowed CPU fallback" in log:
        return "not taken whole"
    if not (found := re.search(r"Inference \(avg\): ([\d.e+]+)", log)):
        raise KinlensError(f"benchmark_model failed: {' '.join(log.split())[-300:]}")
    return round(float(found[1]) / 1000, 2)


def _adb(*words: str, check: bool = True) -> str:
    done = subprocess.run(["adb", *words], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if check and done.returncode:
        raise KinlensError(" ".join(done.stdout.split()) or "adb failed")
    return done.stdout
