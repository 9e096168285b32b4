"""Options that several commands take."""

from pathlib import Path

import click

library = click.option(
    "--library",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The library file. [default: in your data directory]",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON Lines.")
model = click.option("--model", default="default", metavar="FILE", help="A model of your own, as exported.")
detector = click.option(
    "--detector", default="group", metavar="NAME", help="group (the default), or MediaPipe's full or short range."
)
workers = click.option(
    "--workers", type=click.IntRange(1, 256), help="Photos to work on at once. [default: one a core]"
)
