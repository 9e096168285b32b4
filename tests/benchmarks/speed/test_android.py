import os
import sys

import pytest

from benchmarks.speed import android
from edge_runtime import KinlensError

# It answers as adb does, with the lines that tflite/tools/benchmark logs.
ADB = """
import pathlib, sys
words = " ".join(sys.argv[1:])
with open(pathlib.Path(sys.argv[0]).with_name("log"), "a") as log:
    print(words, file=log)
if "getprop" in words:
    print({"manufacturer": "samsung", "model": "SM-G965F", "sdk": "29"}[words.rpartition(".")[2]])
elif "--use_nnapi=true" in words:
    sys.exit("ERROR: Disallowed CPU fallback detected.")
elif "--graph" in words:
    average = "1.2e+06" if "threads=1" in words else "4321.5"
    print(f"INFO: Inference timings in us: Init: 9, First inference: 8, Warmup (avg): 7, Inference (avg): {average}")
"""


@pytest.fixture
def adb(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    (tool := tmp_path / "adb").write_text(f"#!{sys.executable}\n{ADB}")
    tool.chmod(0o755)
    return tool


def test_a_phone_is_timed_and_left_clean(adb):
    assert android.describe_phone() == "samsung SM-G965F, API level 29"
    assert android.measure(adb, {"fast": adb}) == [
        {"network": "fast", "CPU, 1 thread, ms": 1200, "CPU, 4 threads, ms": 4.32, "NNAPI, ms": "not taken whole"}
    ]
    assert adb.with_name("log").read_text().endswith(f"shell rm -r {android.REMOTE}\n")


def test_no_phone_is_an_error(adb):
    adb.write_text("#!/bin/sh\necho 'adb: no devices/emulators found' >&2; exit 1")
    with pytest.raises(KinlensError, match="no devices"):
        android.describe_phone()
