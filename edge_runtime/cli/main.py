"""The `kinlens` command. Commands import what they need when they run, so that `--help` is instant."""

import gc
import os
import sys
import warnings

import click

from edge_runtime.cli import ageing, album, analyze, corrections, devices, families, search, sharing, shell, streaming

# Every click command at the top level of these modules becomes a command of `kinlens`.
MODULES = (ageing, album, analyze, corrections, devices, families, search, sharing, streaming)
GC_THRESHOLD = 100_000  # Allocations. By default, a long listing spends much of its time looking for cycles.


@click.group(
    commands=[value for module in MODULES for value in vars(module).values() if isinstance(value, click.Command)]
)
@click.help_option("-h", "--help")
@click.version_option(package_name="kinlens")
def kinlens() -> None:
    """Sort photos into people with their ages, offline. Start with: kinlens organize FOLDER"""


def main() -> None:
    """Set the process up for a command line, and run the command."""
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")  # The cores are shared out by photo.
    gc.set_threshold(GC_THRESHOLD)
    warnings.simplefilter("ignore")
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    # LiteRT and the decoders log straight to descriptor 2. What matters of it reaches the user as an error.
    sys.stderr = open(os.dup(2), "w", buffering=1, errors="backslashreplace")  # noqa: SIM115
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    shell.run(kinlens, "kinlens")
