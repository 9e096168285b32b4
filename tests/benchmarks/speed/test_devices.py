import json

import pytest

from benchmarks.speed import devices
from edge_runtime import KinlensError

ROW = {"stage": "align", "threads": 4, "backend": "cpu", "median_ms": 1.5, "p95_ms": 2, "device": "Pi | <b>4"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_report_becomes_a_column_of_plain_text(tmp_path, encoding):
    (file := tmp_path / "mine.json").write_text(json.dumps(ROW | {"throttled": True}) + "\r\n\r\n", encoding)
    assert devices.add_report(file, tmp_path).name == "pi-b-4.jsonl"
    assert devices.table(tmp_path) == [{"stage": "align", "Pi    b 4; cpu, threads: 4": "1.5 (2), throttled"}]


@pytest.mark.parametrize("text", ["", "stage  threads", "[1]", json.dumps(ROW | {"median_ms": "fast"})])
def test_other_files_are_refused(tmp_path, text):
    (file := tmp_path / "mine.json").write_text(text)
    with pytest.raises(KinlensError, match="bench --json"):
        devices.add_report(file, tmp_path)
