"""The command `python -m training`."""

from pathlib import Path

import click

from edge_runtime.cli import shell
from training.recipe import Recipe, Run


@click.command()
@click.argument("recipe")
@click.option(
    "--data", required=True, type=click.Path(exists=True, file_okay=False, path_type=Path), help="The photos."
)
@click.option(
    "--teacher",
    "teachers",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="An ONNX or .espdl file to learn from. Of several, the first is also the one to start from.",
)
@click.option(
    "--age-teacher",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="SigLIP's model.safetensors, to learn age and gender from. [default: the first --teacher]",
)
@click.option(
    "--start",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A face network's checkpoint to carry on from, in place of building a new one.",
)
@click.option("--run", "folder", type=click.Path(file_okay=False, path_type=Path), help="[default: runs/RECIPE]")
def main(
    recipe: str,
    data: Path,
    teachers: tuple[Path, ...],
    age_teacher: Path | None,
    start: Path | None,
    folder: Path | None,
) -> None:
    """Train by RECIPE: default, fast, group, own, or a TOML file. The same command resumes a run."""
    loaded = Recipe.load(recipe)
    run = Run(folder or Path("runs", loaded.name), loaded, data, teachers, start, age_teacher)
    from training.train import train  # TensorFlow takes seconds to load.

    train(run)
    print(f"Trained. Next: python -m export {run.folder}")


shell.run(main, "python -m training")
