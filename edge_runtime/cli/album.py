"""The commands that fill a library and list it."""

import os
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import edge_runtime
from edge_runtime.cli import options
from edge_runtime.cli.shell import complain, plain, print_json, print_table

if TYPE_CHECKING:
    from edge_runtime import Library
    from edge_runtime.album.records import Person, StoredFace

PEOPLE_SHOWN = 15


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@options.library
@options.detector
@options.model
@options.delegate
@options.workers
@click.option("--regroup", is_flag=True, help="Group afresh all the people that you have not corrected.")
@click.option("--prune", is_flag=True, help="Forget every photo that is gone, even with its drive.")
@options.as_json
def organize(folder: Path, library: Path | None, as_json: bool, **settings: Any) -> None:
    """Find the faces under FOLDER and group them into people."""
    with edge_runtime.Library(library) as album:
        if album.progress():
            complain("waiting for another scan of this library to finish")
        report = edge_runtime.organize(folder, album, progress=True, **settings)
        everyone = album.people()
    for problem in report.problems:
        complain(f"passed over {problem}")
    if as_json:
        return print_json(map(vars, everyone))
    counts = {
        "analyzed": report.analyzed,
        "unchanged": report.unchanged,
        "gone": report.removed,
        "passed over": len(report.problems),
    }
    changes = ", ".join(f"{number} {what}" for what, number in counts.items() if number)
    noun = "person" if len(everyone) == 1 else "people"
    print(f"Photos: {changes or 'none found'}. The library has {len(everyone)} {noun}.")
    if everyone:
        print()
        _print_people(everyone[:PEOPLE_SHOWN])
        where = plain(f" --library {shlex.quote(str(library))}") if library else ""
        if len(everyone) > PEOPLE_SHOWN:
            print(f"... and {len(everyone) - PEOPLE_SHOWN} more: kinlens people{where}")
        chosen = next((person for person in everyone if not person.name), everyone[0])
        print(f"\nNext, see them in your browser: kinlens serve{where}")
        print(f'or name someone here:           kinlens name {chosen.id} "Their Name"{where}')


@click.command()
@click.option("--hidden", is_flag=True, help="List the hidden people instead.")
@options.as_json
@options.opened_library
def people(album: "Library", hidden: bool, as_json: bool) -> None:
    """List the people, with birth year and gender."""
    everyone = album.people(hidden)
    return print_json(map(vars, everyone)) if as_json else _print_people(everyone)


@click.command()
@click.option("--person", help="Only the faces of the person with this id or name.")
@options.as_json
@options.opened_library
def faces(album: "Library", person: str | None, as_json: bool) -> None:
    """List the faces, with photo, person and age."""
    print_faces(album.faces(person), as_json)


def print_faces(found: "list[StoredFace]", as_json: bool) -> None:
    if as_json:
        return print_json(map(vars, found))
    here = os.path.join(os.getcwd(), "")
    print_table(
        [
            {
                "id": face.id or None,
                "person": face.person,
                "name": face.name,
                "age": int(face.age),
                "taken": face.taken and face.taken[:10],
                "photo": face.photo.removeprefix(here) + ("" if face.time is None else f" at {face.time:.1f} s"),
            }
            for face in found
        ]
    )


def _print_people(everyone: "list[Person]") -> None:
    here = os.path.join(os.getcwd(), "")
    print_table(
        [
            {
                "id": person.id,
                "name": person.name,
                "photos": person.photos,
                "gender": person.gender,
                "ages": "-".join(dict.fromkeys(str(int(age)) for age in person.ages)),
                "born": person.born or (person.birth_year and f"~{person.birth_year}"),
                "clearest photo": person.best_photo.removeprefix(here),
            }
            for person in everyone
        ]
    )
