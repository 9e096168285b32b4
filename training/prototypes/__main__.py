"""The command `python -m training.prototypes`."""

from pathlib import Path

import click
import cv2

from edge_runtime.cli import shell
from edge_runtime.errors import KinlensError
from edge_runtime.faces.ageing.prototypes import FILE
from training.data.datasets import aaf, utkface
from training.prototypes.building import build
from training.prototypes.selection import find_meshes


@click.command()
@click.option("--data", type=click.Path(exists=True, file_okay=False, path_type=Path), required=True)
@click.option(
    "--output", type=click.Path(dir_okay=False, path_type=Path), default=FILE, help="[default: the shipped file]"
)
def main(data: Path, output: Path) -> None:
    """Average the faces of UTKFace and All-Age-Faces, by gender and age."""
    cv2.setNumThreads(1)
    samples = [sample for sample in utkface(data).samples + aaf(data).samples if not sample.held_out]
    if not samples:
        raise KinlensError(f"{data} holds neither UTKFace nor All-Age-Faces")
    build(find_meshes(samples), output)


shell.run(main, "python -m training.prototypes")
