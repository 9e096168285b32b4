"""Markdown tables, for model cards and the docs."""

from collections.abc import Iterable, Sequence


def table(heading: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    """Return a Markdown table with this heading and these rows."""
    lines = [heading, ["---"] * len(heading), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
