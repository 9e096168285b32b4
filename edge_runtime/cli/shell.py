"""What all our commands share: one-line errors, tables and JSON Lines."""

import json
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import NoReturn

import click

from edge_runtime.errors import KinlensError

INTERRUPTED = 130  # The exit status by which shells know Ctrl+C.
JSON_DECIMALS = 3  # More would only be the noise of an int8 model.
UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\ud800-\udfff]")  # Control characters and lone surrogates.


def run(command: click.Command, name: str) -> NoReturn:
    """Run a command and exit. Any error that a user can cause is printed as one line, with no traceback."""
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
        sys.exit(INTERRUPTED)


def complain(message: str) -> None:
    """Print one line on standard error."""
    click.echo(f"kinlens: {plain(message)}", err=True)


def plain(text: str) -> str:
    """Escape control characters. A file's name may hold anything, and must not steer the terminal."""
    if text.isprintable():
        return text
    return UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def print_json(rows: Iterable[Mapping[str, object]]) -> None:
    """Print each row as one line of JSON, with its numbers rounded."""
    for row in rows:
        print(json.dumps(_rounded(dict(row))))


def _rounded(value: object) -> object:
    if isinstance(value, float):
        return round(value, JSON_DECIMALS)
    if isinstance(value, (list, tuple)):
        return list(map(_rounded, value))
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    return value


def print_table(rows: Sequence[Mapping[str, object]]) -> None:
    """Print rows in aligned columns, under the keys of the first. None is shown as a dash."""
    if not rows:
        return
    lines = [list(rows[0])]
    lines += [["-" if cell is None else plain(str(cell)) for cell in row.values()] for row in rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    print("\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines))
