"""Keep each result as a JSON file, and write it as a table into the page of the docs that asks for it.

A page asks for the result NAME with the markers `<!-- NAME -->` and `<!-- end -->`.
"""

import json
import re
from pathlib import Path

from edge_runtime.device.system import describe_device
from edge_runtime.inference.manifest import ModelSpec
from edge_runtime.inference.tiers import TIERS
from training.tables import table

RESULTS = Path(__file__).parents[1] / "results"
DOCS = Path(__file__).parents[2] / "docs"
SHIPPED_MODELS = (*TIERS, "group")  # The face networks, and the detector.
MARKED_TABLE = re.compile(r"<!-- (?P<name>\w+) -->.*?<!-- end -->", re.DOTALL)

Row = dict[str, object]  # Each cell under its column's heading.
Rows = list[Row]


def save(name: str, rows: Rows, machine: str | None = None) -> None:
    """Write a result's file, print its table, and update the docs.

    `machine` is this one unless it is given. An empty one is for rows that name their own.
    """
    record = {
        "machine": describe_device() if machine is None else machine,
        "models": [ModelSpec.load(model).id for model in SHIPPED_MODELS],
        "rows": rows,
    }
    RESULTS.mkdir(exist_ok=True)
    _file(name).write_text(json.dumps(record, indent=1) + "\n")
    print(_markdown(name))
    for page in DOCS.rglob("*.md"):
        page.write_text(with_tables(page.read_text("utf-8")), "utf-8")


def load(name: str) -> Rows:
    """Return the rows of a saved result."""
    rows: Rows = json.loads(_file(name).read_text())["rows"]
    return rows


def with_tables(page: str) -> str:
    """Return a page's text with the saved table between each pair of markers."""
    return MARKED_TABLE.sub(lambda match: f"<!-- {match['name']} -->\n{_markdown(match['name'])}\n<!-- end -->", page)


def _file(name: str) -> Path:
    return RESULTS / f"{name}.json"


def _markdown(name: str) -> str:
    if not _file(name).exists():
        return "Not measured."
    record = json.loads(_file(name).read_text())
    columns = list(dict.fromkeys(column for row in record["rows"] for column in row))
    text = table(columns, ([row.get(column, "") for column in columns] for row in record["rows"]))
    return f"{text}\n\nMeasured on {record['machine']}." if record["machine"] else text
