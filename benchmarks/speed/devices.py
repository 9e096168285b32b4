"""Collect what `kinlens bench --json` measured on users' devices, and make one table of it."""

import json
import re
from numbers import Real
from pathlib import Path

from benchmarks.report.results import Row, Rows
from edge_runtime.errors import KinlensError

FOLDER = Path(__file__).parents[1] / "devices"
MAX_NAME_LENGTH = 100  # A device describes itself at any length, and a file's name cannot.
# Each line of a report must have these fields, with values of these types.
REQUIRED_FIELDS = {"stage": str, "threads": int, "backend": str, "median_ms": Real, "p95_ms": Real, "device": str}


def add_report(file: Path, folder: Path = FOLDER) -> Path:
    """Keep a checked copy of a report, named after its device, and return it. It replaces that device's earlier one."""
    timings = _read_report(file)
    name = re.sub("[^a-z0-9]+", "-", str(timings[0]["device"]).lower())[:MAX_NAME_LENGTH].strip("-")
    target = folder / f"{name}.jsonl"
    target.write_text("".join(json.dumps(timing) + "\n" for timing in timings))
    return target


def table(folder: Path = FOLDER) -> Rows:
    """Return a row for each stage in the kept reports, with a column for each device and setting."""
    rows: dict[str, Row] = {}
    for file in sorted(folder.glob("*.jsonl")):
        for timing in _read_report(file):
            stage = _plain(str(timing["stage"]))
            backend = Path(str(timing["backend"])).name
            column = _plain(f"{timing['device']}; {backend}, threads: {timing['threads']}")
            rows.setdefault(stage, {"stage": stage})[column] = _plain(_cell(timing))
    return list(rows.values())


def _cell(timing: Row) -> str:
    parts = [f"{timing['median_ms']:.4g} ({timing['p95_ms']:.4g})"]
    if timing.get("peak_mb"):
        parts.append(f"{timing['peak_mb']} MB")
    if timing.get("throttled"):
        parts.append("throttled")
    return ", ".join(parts)


def _read_report(file: Path) -> Rows:
    content = file.read_bytes()
    try:
        text = content.decode(json.detect_encoding(content))  # PowerShell redirects output as UTF-16.
        timings = [json.loads(line) for line in text.splitlines() if line.strip()]
    except ValueError:
        timings = []
    if not timings or not all(map(_is_timing, timings)):
        raise KinlensError(f"{file} is not the output of `kinlens bench --json`")
    return timings


def _is_timing(line: object) -> bool:
    return isinstance(line, dict) and all(isinstance(line.get(name), kind) for name, kind in REQUIRED_FIELDS.items())


def _plain(text: str) -> str:
    """Blank out whatever could be markup, because a stranger's text goes into a Markdown table."""
    return re.sub(r"[^\w .,:;()+@/-]", " ", text)
