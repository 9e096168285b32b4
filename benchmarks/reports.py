"""What `kinlens bench --json` measured on users' devices."""

import json
import re
from collections import defaultdict
from numbers import Real
from pathlib import Path

from benchmarks.results import Rows
from edge_runtime.errors import KinlensError

FOLDER = Path(__file__).parent / "devices"
KINDS = {"stage": str, "threads": int, "backend": str, "median_ms": Real, "p95_ms": Real, "device": str}


def take_in(file: Path, folder: Path = FOLDER) -> Path:
    """Keep a checked copy, named after its device. It replaces that device's earlier one."""
    rows = _read(file)
    target = folder / f"{re.sub('[^a-z0-9]+', '-', str(rows[0]['device']).lower())[:100].strip('-')}.jsonl"
    target.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return target


def table(folder: Path = FOLDER) -> Rows:
    """A row for each stage, and a column for each device and setting."""
    cells: dict[str, dict[str, object]] = defaultdict(dict)
    for row in (row for file in sorted(folder.glob("*.jsonl")) for row in _read(file)):
        column = _plain(f"{row['device']}; {Path(str(row['backend'])).name}, threads: {row['threads']}")
        remarks = f", {row.get('peak_mb')} MB" * bool(row.get("peak_mb")) + ", throttled" * bool(row.get("throttled"))
        cells[_plain(str(row["stage"]))][column] = _plain(f"{row['median_ms']:.4g} ({row['p95_ms']:.4g}){remarks}")
    return [{"stage": stage, **columns} for stage, columns in cells.items()]


def _read(file: Path) -> Rows:
    try:
        content = file.read_bytes()
        lines = content.decode(json.detect_encoding(content)).splitlines()  # PowerShell redirects as UTF-16
        rows = [json.loads(line) for line in lines if line.strip()]
        if rows and all(isinstance(row[name], kind) for row in rows for name, kind in KINDS.items()):
            return rows
    except ValueError, KeyError, TypeError:
        pass
    raise KinlensError(f"{file} is not the output of `kinlens bench --json`")


def _plain(text: str) -> str:
    """It goes into a Markdown table."""
    return re.sub(r"[^\w .,:;()+@/-]", " ", text)
