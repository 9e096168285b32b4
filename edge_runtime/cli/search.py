"""The commands that ask a library questions."""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from edge_runtime.cli import album as listing
from edge_runtime.cli import options
from edge_runtime.cli.shell import print_json, print_table

if TYPE_CHECKING:
    from edge_runtime import Library


@click.command()
@click.argument("subjects", metavar="PHOTO | PERSON...", nargs=-1, required=True)
@click.option("--age", metavar="FROM-TO", help="The first person's age, such as 4 or 3-5.")
@options.as_json
@options.opened_library
def find(album: "Library", subjects: tuple[str, ...], age: str | None, as_json: bool) -> None:
    """Who is in a PHOTO, and its year if it has no date; or the photos that show all of some people."""
    from edge_runtime.photo.files import SUFFIXES

    if not (os.path.isfile(subjects[0]) or Path(subjects[0]).suffix.lower() in SUFFIXES):
        if not (found := album.find(*subjects, ages=_ages(age) if age else None)) and not as_json:
            print("No such photos.")
        return listing.print_faces(found, as_json)
    if subjects[1:] or age:
        raise click.UsageError("give one photo, or people and perhaps --age")
    faces = album.who(subjects[0])
    year = album.year_of(faces) if faces and not faces[0].taken else None
    if as_json:
        guess = {"year": year and year.year, "year_range": year and year.range}
        return print_json(vars(face) | {"id": face.id or None} | guess for face in faces)
    listing.print_faces([replace(face, photo=subjects[0]) for face in faces], False)
    if year:
        print("\nIt has no date. By their ages it is from about {} ({}-{}).".format(year.year, *year.range))
    elif not faces:
        print("No faces.")


@click.command()
@click.option("--count", type=click.IntRange(1, 10**6), default=20, help="How many. [default: 20]")
@options.as_json
@options.opened_library
def review(album: "Library", count: int, as_json: bool) -> None:
    """List the people who may be one, the most useful question first."""
    questions = album.questions(count)
    if as_json:
        return print_json(
            {"first": each.first.id, "second": each.second.id, "chance": each.chance} for each in questions
        )
    print_table(
        [
            {
                **{"id": each.first.id, "name": each.first.name, "photos": each.first.photos},
                **{"other id": each.second.id, "other name": each.second.name, "other photos": each.second.photos},
            }
            for each in questions
        ]
    )
    print("\nAnswer with `kinlens merge ID ID` or `kinlens differ ID ID`." if questions else "Nothing to review.")


def _ages(text: str) -> tuple[float, float]:
    if not (found := re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*(?:(?:-|\u2013|\.\.|to|:)\s*(\d+(?:\.\d+)?))?\s*", text)):
        raise click.UsageError(f"--age takes years, such as 4 or 3-5, not {text}")
    return float(found[1]), float(found[2] or found[1])
