"""The command `python -m export`."""

from pathlib import Path

import click

from edge_runtime.cli import shell
from training.recipe import Run


@click.command()
@click.argument("folder", metavar="RUN", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--output", type=click.Path(file_okay=False, path_type=Path), help="[default: RUN/model]")
def main(folder: Path, output: Path | None) -> None:
    """Make the int8 model of a finished RUN, check it, and write its manifest and card."""
    run = Run.finished(folder)
    from export.pipeline import export  # TensorFlow takes seconds to load.

    model = export(run, output or folder / "model")
    print(model.with_suffix(".md").read_text("utf-8"))
    print(f"Try it: kinlens analyze --{'detector' if run.recipe.kind == 'detector' else 'model'} {model} PHOTO")


shell.run(main, "python -m export")
