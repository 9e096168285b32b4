import json
import os
import sys

import pytest

from benchmarks import android, reports
from benchmarks.latency import cost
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
ROW = {"stage": "align", "threads": 4, "backend": "cpu", "median_ms": 1.5, "p95_ms": 2, "device": "Pi | <b>4"}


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


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_report_becomes_a_column_of_plain_text(tmp_path, encoding):
    (file := tmp_path / "mine.json").write_text(json.dumps(ROW | {"throttled": True}) + "\r\n\r\n", encoding)
    assert reports.take_in(file, tmp_path).name == "pi-b-4.jsonl"
    assert reports.table(tmp_path) == [{"stage": "align", "Pi    b 4; cpu, threads: 4": "1.5 (2), throttled"}]


@pytest.mark.parametrize("text", ["", "stage  threads", "[1]", json.dumps(ROW | {"median_ms": "fast"})])
def test_other_files_are_refused(tmp_path, text):
    (file := tmp_path / "mine.json").write_text(text)
    with pytest.raises(KinlensError, match="bench --json"):
        reports.take_in(file, tmp_path)


def test_mobilenet_costs_what_its_paper_says():
    from benchmarks.architectures import ARCHITECTURES
    from export.convert import float_file

    size, parameters, products = cost(float_file(ARCHITECTURES["MobileNet v1"](), 224))
    classifier = 1024 * 1000  # the paper's, where ours has nine outputs
    assert (size, parameters + classifier, products + classifier) == pytest.approx((224, 4.2e6, 569e6), rel=0.01)
