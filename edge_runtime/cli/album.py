"""The commands that use a library."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import click

import edge_runtime
from edge_runtime.cli import options
from edge_runtime.cli.shell import complain, plain, print_json, print_table

if TYPE_CHECKING:
    from edge_runtime.album.people import Person

PEOPLE_SHOWN = 15


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@options.library
@options.detector
@options.model
@options.workers
@options.as_json
def organize(folder: Path, library: Path | None, detector: str, model: str, workers: int | None, as_json: bool) -> None:
    """Find the faces under FOLDER and group them into people."""
    with edge_runtime.Library(library) as album:
        report = edge_runtime.organize(folder, album, model, detector, workers, progress=True)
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
        print(f"\nNext, see someone's photos: kinlens faces --person {chosen.id}{where}")
        print(f'and name them:              kinlens name {chosen.id} "Their Name"{where}')


@click.command()
@options.library
@options.as_json
def people(library: Path | None, as_json: bool) -> None:
    """List the people, with birth year and gender."""
    with edge_runtime.Library(library, create=False) as album:
        everyone = album.people()
    return print_json(map(vars, everyone)) if as_json else _print_people(everyone)


@click.command()
@click.option("--person", help="Only the faces of the person with this id or name.")
@options.library
@options.as_json
def faces(person: str | None, library: Path | None, as_json: bool) -> None:
    """List the faces, with photo, person and age."""
    with edge_runtime.Library(library, create=False) as album:
        found = album.faces(person)
    if as_json:
        return print_json(map(vars, found))
    print_table(
        [
            {
                "id": face.id,
                "person": face.person,
                "name": face.name,
                "age": round(face.age),
                "taken": face.taken and face.taken[:10],
                "photo": _short(face.photo) + ("" if face.time is None else f" at {face.time:.1f} s"),
            }
            for face in found
        ]
    )


@click.command()
@click.argument("person")
@click.argument("new_name", metavar="NAME")
@options.library
def name(person: str, new_name: str, library: Path | None) -> None:
    """Name PERSON, who is given by id or present name."""
    with edge_runtime.Library(library, create=False) as album:
        print(f"Person {album.name(person, new_name)} is now {plain(new_name)}.")


def _print_people(everyone: "list[Person]") -> None:
    print_table(
        [
            {
                "id": person.id,
                "name": person.name,
                "photos": person.photos,
                "gender": person.gender,
                "ages": "-".join(dict.fromkeys(str(round(age)) for age in person.ages)),
                "born": person.birth_year and f"~{person.birth_year}",
                "clearest photo": _short(person.best_photo),
            }
            for person in everyone
        ]
    )


def _short(path: str) -> str:
    return str(Path(path).relative_to(Path.cwd())) if Path(path).is_relative_to(Path.cwd()) else path
