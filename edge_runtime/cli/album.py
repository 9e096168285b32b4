"""The commands that fill a library and list it."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import edge_runtime
from edge_runtime.cli import options
from edge_runtime.cli.listings import print_faces, print_people
from edge_runtime.cli.shell import complain, plain, print_json

if TYPE_CHECKING:
    from edge_runtime import Library
    from edge_runtime.album.records import Person, Report

PEOPLE_SHOWN = 15  # After a scan, the summary and the next steps should fit on one screen.
KINDS_SHOWN = 5  # So many kinds of file that are not read get a line each, with an example.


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
        print_json(map(vars, everyone))
        return
    noun = "person" if len(everyone) == 1 else "people"
    print(f"Photos: {_changes(report)}. The library has {len(everyone)} {noun}.")
    _print_left_out(report)
    if everyone:
        _print_next_steps(everyone, library)


@click.command()
@click.option("--hidden", is_flag=True, help="List the hidden people instead.")
@options.as_json
@options.opened_library
def people(album: "Library", hidden: bool, as_json: bool) -> None:
    """List the people, with birth year and gender."""
    print_people(album.people(hidden), as_json)


@click.command()
@click.option("--person", help="Only the faces of the person with this id or name.")
@options.as_json
@options.opened_library
def faces(album: "Library", person: str | None, as_json: bool) -> None:
    """List the faces, with photo, person and age."""
    print_faces(album.faces(person), as_json)


def _changes(report: "Report") -> str:
    counts = {
        "analyzed": report.analyzed,
        "unchanged": report.unchanged,
        "gone": report.removed,
        "passed over": len(report.problems),
    }
    return ", ".join(f"{count} {what}" for what, count in counts.items() if count) or "none found"


def _print_left_out(report: "Report") -> None:
    """Count the files that were left out on purpose, by kind."""
    if report.companions:
        counts = ", ".join(f"{kind} ({count})" for kind, count in report.companions.items())
        print(f"Counted with the photo beside them: {counts}.")
    kinds = sorted(report.unread.items(), key=lambda kind: (-len(kind[1]), kind[0]))
    for suffix, paths in kinds[:KINDS_SHOWN]:
        others = f" and {len(paths) - 1} more" if len(paths) > 1 else ""
        print(plain(f"Not read, {suffix or 'no extension'}: {paths[0]}{others}"))
    if rarer := [f"{suffix or 'no extension'} ({len(paths)})" for suffix, paths in kinds[KINDS_SHOWN:]]:
        print(plain(f"Not read either: {', '.join(rarer)}."))


def _print_next_steps(everyone: "list[Person]", library: Path | None) -> None:
    """Show the main people, and commands that can be pasted as they are."""
    library_option = plain(f" --library {shlex.quote(str(library))}") if library else ""
    print()
    print_people(everyone[:PEOPLE_SHOWN], as_json=False)
    if len(everyone) > PEOPLE_SHOWN:
        print(f"... and {len(everyone) - PEOPLE_SHOWN} more: kinlens people{library_option}")
    example = next((person for person in everyone if not person.name), everyone[0])
    print(f"\nNext, see them in your browser: kinlens serve{library_option}")
    print(f'or name someone here:           kinlens name {example.id} "Their Name"{library_option}')
