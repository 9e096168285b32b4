"""Options that several commands take."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

import edge_runtime
from edge_runtime.inference.tiers import DEFAULT_TIER, TIERS

THREAD_COUNT = click.IntRange(1, 256)  # A larger number is a slip, and would exhaust the memory.


library = click.option(
    "--library",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The library file. [default: in your data directory]",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON Lines.")
model = click.option(
    "--model", default=DEFAULT_TIER, metavar="NAME", help=f"{', '.join(TIERS)}, or a file of your own, as exported."
)
detector = click.option(
    "--detector", default="group", metavar="NAME", help="group (the default), or MediaPipe's full or short range."
)
delegate = click.option(
    "--delegate", metavar="LIBRARY", help="Run the face network on this external delegate, with any ;KEY=VALUE options."
)
workers = click.option("--workers", type=THREAD_COUNT, help="Photos to work on at once. [default: one a core]")


def opened_library(command: Callable[..., None]) -> Callable[..., None]:
    """Take `--library`, and give the command that library, open."""

    @wraps(command)
    def run(library: Path | None, **given: Any) -> None:
        with edge_runtime.Library(library, create=False) as album:
            command(album, **given)

    return library(run)
