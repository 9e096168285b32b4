"""The commands that ask a library questions."""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from edge_runtime.cli import options
from edge_runtime.cli.listings import print_faces
from edge_runtime.cli.shell import print_json, print_table

if TYPE_CHECKING:
    from edge_runtime import Library

# One age, or two with a hyphen, an en dash, "..", "to" or a colon between them.
AGE_RANGE = re.compile(r"\s*(\d+(?:\.\d+)?)\s*(?:(?:-|\u2013|\.\.|to|:)\s*(\d+(?:\.\d+)?))?\s*")


@click.command()
@click.argument("subjects", metavar="PHOTO | PERSON...", nargs=-1, required=True)
@click.option("--age", metavar="FROM-TO", help="The first person's age, such as 4 or 3-5.")
@options.as_json
@options.opened_library
def find(album: "Library", subjects: tuple[str, ...], age: str | None, as_json: bool) -> None:
    """Who is in a PHOTO, and its year if it has no date; or the photos that show all of some people."""
    from edge_runtime.photo.files import SUFFIXES

    if os.path.isfile(subjects[0]) or Path(subjects[0]).suffix.lower() in SUFFIXES:
        if len(subjects) > 1 or age:
            raise click.UsageError("give one photo, or people and perhaps --age")
        _print_who(album, subjects[0], as_json)
        return
    faces = album.find(*subjects, ages=_ages(age) if age else None)
    if faces or as_json:
        print_faces(faces, as_json)
    else:
        print("No such photos.")


@click.command()
@click.option("--count", type=click.IntRange(1, 10**6), default=20, help="How many. [default: 20]")
@options.as_json
@options.opened_library
def review(album: "Library", count: int, as_json: bool) -> None:
    """List the people who may be one, the most useful question first."""
    questions = album.questions(count)
    if as_json:
        print_json({"first": each.first.id, "second": each.second.id, "chance": each.chance} for each in questions)
        return
    print_table(
        [
            {
                "id": each.first.id,
                "name": each.first.name,
                "photos": each.first.photos,
                "other id": each.second.id,
                "other name": each.second.name,
                "other photos": each.second.photos,
            }
            for each in questions
        ]
    )
    print("\nAnswer with `kinlens merge ID ID` or `kinlens differ ID ID`." if questions else "Nothing to review.")


def _print_who(album: "Library", photo: str, as_json: bool) -> None:
    """Print the faces of one photo, and its likely year if it has no date."""
    faces = album.who(photo)
    year = album.year_of(faces) if faces and not faces[0].taken else None
    if as_json:
        guess = {"year": year and year.year, "year_range": year and year.range}
        print_json(vars(face) | {"id": face.id or None} | guess for face in faces)
        return
    print_faces([replace(face, photo=photo) for face in faces], as_json=False)
    if year:
        earliest, latest = year.range
        print(f"\nIt has no date. By their ages it is from about {year.year} ({earliest}-{latest}).")
    elif not faces:
        print("No faces.")


def _ages(text: str) -> tuple[float, float]:
    found = AGE_RANGE.fullmatch(text)
    if not found:
        raise click.UsageError(f"--age takes years, such as 4 or 3-5, not {text}")
    return float(found[1]), float(found[2] or found[1])
