"""The commands that correct a library."""

from typing import TYPE_CHECKING

import click

from edge_runtime.cli.options import opened_library
from edge_runtime.cli.shell import plain

if TYPE_CHECKING:
    from edge_runtime import Library

MAX_ID = 10**15  # It keeps a typed number within SQLite's integers.
face_ids = click.argument("faces", metavar="FACE...", nargs=-1, required=True, type=click.IntRange(0, MAX_ID))


@click.command()
@click.argument("person")
@click.argument("new_name", metavar="NAME")
@opened_library
def name(album: "Library", person: str, new_name: str) -> None:
    """Name PERSON, who is given by id or present name."""
    print(f"Person {album.name(person, new_name)} is now {plain(new_name)}.")


@click.command("set")
@click.argument("person")
@click.option("--born", metavar="DATE", help='1987, 1987-06 or 1987-06-21; or "" for the estimate.')
@click.option("--gender", help='female or male; or "" for the estimate.')
@opened_library
def set_details(album: "Library", person: str, born: str | None, gender: str | None) -> None:
    """Set PERSON's birth date or gender."""
    if born is None and gender is None:
        raise click.UsageError("give --born, --gender or both")
    print(f"Changed person {album.edit(person, born=born, gender=gender)}.")


@click.command()
@click.argument("person")
@click.argument("others", metavar="OTHER...", nargs=-1, required=True)
@opened_library
def merge(album: "Library", person: str, others: tuple[str, ...]) -> None:
    """Make several people one."""
    print(f"Merged into person {album.merge(person, *others)}.")


@click.command()
@click.argument("person")
@click.argument("other")
@opened_library
def differ(album: "Library", person: str, other: str) -> None:
    """Say that two people are not the same."""
    album.differ(person, other)
    print("They stay two people.")


@click.command()
@face_ids
@click.option("--name", "new_name", help="The new person's name.")
@opened_library
def split(album: "Library", faces: tuple[int, ...], new_name: str | None) -> None:
    """Make a new person of some faces."""
    print(f"Split off as person {album.split(faces, new_name)}.")


@click.command()
@face_ids
@click.argument("person")
@opened_library
def move(album: "Library", faces: tuple[int, ...], person: str) -> None:
    """Give faces to PERSON."""
    album.move(faces, person)
    print(f"Moved to {plain(person)}.")


@click.command()
@face_ids
@opened_library
def detach(album: "Library", faces: tuple[int, ...]) -> None:
    """Say that faces are not the person that they were given to."""
    album.detach(faces)
    print("Detached. The next `kinlens organize` looks for another person.")


@click.command()
@face_ids
@opened_library
def reject(album: "Library", faces: tuple[int, ...]) -> None:
    """Say that these are not faces."""
    album.reject(faces)
    print("Rejected.")


@click.command()
@click.argument("person")
@click.option("--show", is_flag=True, help="Show them again.")
@opened_library
def hide(album: "Library", person: str, show: bool) -> None:
    """Leave PERSON out of lists and exports."""
    album.hide(person, not show)
    print("Shown again." if show else "Hidden. `kinlens people --hidden` lists them.")


@click.command()
@opened_library
def undo(album: "Library") -> None:
    """Take back the last correction."""
    print(f"Undone: {plain(album.undo())}.")


@click.command()
@click.argument("person")
@click.option("--yes", is_flag=True, help="Do not ask.")
@opened_library
def forget(album: "Library", person: str, yes: bool) -> None:
    """Erase PERSON from the library for good. Photos are not touched."""
    found = album.id_of(person)  # An unknown person is refused before the question is asked.
    try:
        sure = yes or click.confirm(f"Forget {plain(person)}? This cannot be undone", err=True)
    except click.Abort:
        raise click.UsageError("nothing was forgotten: add --yes to forget without being asked") from None
    if sure:
        album.forget(found)
        print("Forgotten.")
