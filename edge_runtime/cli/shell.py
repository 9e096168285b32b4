"""What all our commands share: one-line errors, tables and JSON Lines."""

import json
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import NoReturn

import click

from edge_runtime.errors import KinlensError


def run(command: click.Command, name: str) -> NoReturn:
    try:
        sys.exit(command.main(prog_name=name, standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        sys.exit(0)
    except click.ClickException as error:
        complain(" ".join(error.format_message().split()))
        sys.exit(error.exit_code)
    except (KinlensError, OSError) as error:
        complain(str(error))
        sys.exit(1)
    except click.Abort:
        complain("interrupted; the same command carries on from here")
        sys.exit(130)


def complain(message: str) -> None:
    click.echo(f"kinlens: {plain(message)}", err=True)


def plain(text: str) -> str:
    """File names may hold anything, and must not steer the terminal."""
    if text.isprintable():
        return text
    return re.sub("[\0-\x1f\x7f-\x9f\ud800-\udfff]", lambda found: ascii(found[0])[1:-1], text)


def print_json(rows: Iterable[Mapping[str, object]]) -> None:
    for row in rows:
        print(json.dumps(_rounded(dict(row))))


def _rounded(value: object) -> object:
    if isinstance(value, float):
        return round(value, 3)
    if isinstance(value, (list, tuple)):
        return list(map(_rounded, value))
    return dict(zip(value, map(_rounded, value.values()), strict=True)) if isinstance(value, dict) else value


def print_table(rows: Sequence[Mapping[str, object]]) -> None:
    if not rows:
        return
    lines = [list(rows[0]), *(["-" if cell is None else plain(str(cell)) for cell in row.values()] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    print("\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines))
