"""Results are data files, and the docs' tables are made from them."""

import json
import re
from pathlib import Path

from edge_runtime.device.system import describe_device
from edge_runtime.inference.manifest import ModelSpec
from training.tables import table

RESULTS = Path(__file__).parent / "results"
DOCS = Path(__file__).parent.parent / "docs"
Rows = list[dict[str, object]]


def save(name: str, rows: Rows, machine: str | None = None) -> None:
    """An empty `machine` is for rows that name their own."""
    models = [ModelSpec.load(model).id for model in ("default", "fast", "group")]
    record = {"machine": describe_device() if machine is None else machine, "models": models, "rows": rows}
    RESULTS.mkdir(exist_ok=True)
    (RESULTS / f"{name}.json").write_text(json.dumps(record, indent=1) + "\n")
    print(_table(name))
    for page in DOCS.glob("*.md"):
        page.write_text(with_tables(page.read_text("utf-8")), "utf-8")


def load(name: str) -> Rows:
    rows: Rows = json.loads((RESULTS / f"{name}.json").read_text())["rows"]
    return rows


def with_tables(page: str) -> str:
    """Fill each pair of marks `<!-- NAME -->` and `<!-- end -->` from its result."""
    return re.sub(
        r"(?s)<!-- (\w+) -->.*?<!-- end -->", lambda m: f"<!-- {m[1]} -->\n{_table(m[1])}\n<!-- end -->", page
    )


def _table(name: str) -> str:
    if not (file := RESULTS / f"{name}.json").exists():
        return "Not measured."
    record = json.loads(file.read_text())
    columns = list(dict.fromkeys(column for row in record["rows"] for column in row))
    rows = ([row.get(column, "") for column in columns] for row in record["rows"])
    return table(columns, rows) + f"\n\nMeasured on {record['machine']}." * bool(record["machine"])
