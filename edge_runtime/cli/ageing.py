"""The commands that make up a face."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

import edge_runtime
from edge_runtime.cli.shell import plain

if TYPE_CHECKING:
    from edge_runtime.faces.face import Gender

PHOTO = click.Path(path_type=Path, readable=False)  # The reader gives the error for a file that it cannot read.
YEARS = click.FloatRange(0, 100)
FACE_NUMBER = click.IntRange(1)
GENDER = click.Choice(["female", "male"], case_sensitive=False)
output_option = click.option(
    "--output", type=click.Path(dir_okay=False, path_type=Path), help="A .jpg, .png or .webp file."
)


@click.command()
@click.argument("photo", type=PHOTO)
@click.option("--to", type=YEARS, required=True, help="The age to show.")
@output_option
@click.option("--face", type=FACE_NUMBER, help="Which of several, counting from 1 on the left.")
@click.option("--from", "now", type=YEARS, help="Their age in the photo. [default: estimated]")
@click.option("--gender", type=GENDER, help="[default: estimated]")
@click.option("--like", type=PHOTO, help="A photo of a parent, whom they grow to resemble.")
@click.option("--like-face", type=FACE_NUMBER, help="Which face of that photo.")
def age(
    photo: Path,
    to: float,
    output: Path | None,
    face: int | None,
    now: float | None,
    gender: "Gender | None",
    like: Path | None,
    like_face: int | None,
) -> None:
    """Make the face in PHOTO older or younger."""
    ager = edge_runtime.FaceAger()
    output = output or Path(f"{photo.stem}-at-{to:g}.jpg")
    with _chosen_by("--face"):
        sitter = ager.choose(photo, face, now, gender)
    with _chosen_by("--like-face"):
        parent = ager.choose(like, like_face) if like else None
    ager.age(sitter, to, parent).save(output)
    print(f"Wrote {plain(str(output))}: from about {sitter.age:.0f} to {to:g}. It is marked as synthetic.")


@click.command()
@click.argument("parents", metavar="PHOTO PHOTO", type=PHOTO, nargs=2)
@click.option("--age", type=YEARS, default=8, help="[default: 8]")
@click.option("--gender", type=GENDER, default="female", help="[default: female]")
@click.option("--faces", type=FACE_NUMBER, nargs=2, help="Which face of each photo, counting from 1 on the left.")
@output_option
def child(
    parents: tuple[Path, Path], age: float, gender: "Gender", faces: tuple[int, int] | None, output: Path | None
) -> None:
    """Make up a child of two people."""
    ager = edge_runtime.FaceAger()
    output = output or Path(f"child-of-{parents[0].stem}-and-{parents[1].stem}.jpg")
    with _chosen_by("--faces N M"):
        first, second = map(ager.choose, parents, faces or (None, None))
    ager.child(first, second, age, gender).save(output)
    print(f"Wrote {plain(str(output))}. It is marked as synthetic.")


@contextmanager
def _chosen_by(option: str) -> Iterator[None]:
    """Name the option that chooses a face, in the error for a photo that has several."""
    from edge_runtime.faces.ageing.ager import ChoiceError

    try:
        yield
    except ChoiceError as error:
        raise click.UsageError(f"{error}, with {option}") from error
