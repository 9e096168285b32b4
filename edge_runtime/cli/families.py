"""The commands about kinship. Whatever comes from resemblance is worded as a suggestion."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

import edge_runtime
from edge_runtime.cli import options
from edge_runtime.cli.shell import plain, print_json, print_table

if TYPE_CHECKING:
    from edge_runtime import Library
    from edge_runtime.album.records import Family

CAUTION = "Resemblance is a suggestion, never proof of kinship."
MEDIA = click.Path(exists=True, path_type=Path)


@click.command()
@click.argument("first", metavar="A", type=MEDIA)
@click.argument("second", metavar="B", type=MEDIA)
@click.argument("third", metavar="[C]", type=MEDIA, required=False)
@options.detector
@options.model
@options.as_json
def compare(first: Path, second: Path, third: Path | None, detector: str, model: str, as_json: bool) -> None:
    """Might A and B be one person, or related? With C: might A be the child of B and C?

    Each is a photo, a video or a folder of them.
    """
    analyzer = edge_runtime.FaceAnalyzer(model=model, detector=detector)
    people = [analyzer.main_person(each) for each in (first, second, third) if each]
    if third:
        chance = analyzer.child_of(*people)
        answer: dict[str, object] = {"child_of": chance}
        lines = [f"Child of these two: {chance:.0%}"]
        priors = "The chance is for a child who was as likely as not to be theirs."
    else:
        found = analyzer.compare(*people)
        answer = vars(found) | {"relation": found.relation}
        lines = [
            f"Same person: {found.same_person:.0%}",
            f"Related: {found.related:.0%}",
            f"If related, perhaps: {found.relation}",
        ]
        one_in = round(1 / analyzer.spec.calibration.same_person_prior)
        priors = f"The chances assume that 1 in {one_in} such pairs is one person, and that 1 in 2 is related."
    if as_json:
        print_json([answer])
    else:
        print(*lines, f"\n{priors}", CAUTION, sep="\n")


@click.command()
@click.option("--of", "subject", metavar="PERSON | PHOTO", help="Rank the families by likeness to someone.")
@click.option("--least", type=click.FloatRange(0.05), help="The least chance of a suggested parent. [default: 0.5]")
@options.as_json
@options.opened_library
def families(album: "Library", subject: str | None, least: float | None, as_json: bool) -> None:
    """List the families, with confirmed and suggested relations."""
    found = album.families(least) if least else album.families()
    likeness: dict[int, float] = {}
    if subject and found:
        ranked = _ranked(album, subject, found)
        found = [family for family, _ in ranked]
        likeness = {family.id: score for family, score in ranked}
    if as_json:
        print_json(_json_row(family, likeness.get(family.id)) for family in found)
        return
    for family in found:
        _print_family(family, likeness.get(family.id))
    print(f"\n{CAUTION} Answer with `kinlens relate` or `kinlens unrelate`." if found else "No families to suggest.")


@click.command()
@click.argument("person")
@click.argument("kind")
@click.argument("other")
@options.opened_library
def relate(album: "Library", person: str, kind: str, other: str) -> None:
    """Say that PERSON is the parent, adoptive-parent, step-parent, partner or sibling of OTHER."""
    album.relate(person, kind.lower(), other)
    print("Related.")


@click.command()
@click.argument("person")
@click.argument("other")
@options.opened_library
def unrelate(album: "Library", person: str, other: str) -> None:
    """Reject a suggested relation, or remove a confirmed one."""
    album.relate(person, None, other)
    print("Not related.")


@click.command("takes-after")
@click.argument("child")
@click.argument("parents", metavar="[PARENT]...", nargs=-1)
@options.as_json
@options.opened_library
def takes_after(album: "Library", child: str, parents: tuple[str, ...], as_json: bool) -> None:
    """Which parent CHILD resembles more."""
    found = sorted(album.takes_after(child, *parents).items(), key=lambda each: -each[1])
    rows = [{"id": id, "name": album.person(id).name, "resemblance": round(share, 2)} for id, share in found]
    if as_json:
        print_json(rows)
        return
    print_table(rows)
    print(f"\n{CAUTION}")


@click.command("import")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@options.opened_library
def import_gedcom(album: "Library", file: Path) -> None:
    """Take names, birth dates and relations from a GEDCOM FILE."""
    print(album.import_gedcom(file).summary)


def _ranked(album: "Library", subject: str, found: "list[Family]") -> "list[tuple[Family, float]]":
    """Rank families by likeness to the main person of a file, or else to a person of the library."""
    if not Path(subject).is_file():
        return album.family_of(subject, found)
    settings = album.last_settings()
    analyzer = edge_runtime.FaceAnalyzer(model=settings.model, detector=settings.detector)
    return album.family_of(analyzer.main_person(subject), found)


def _json_row(family: "Family", likeness: float | None) -> dict[str, object]:
    row = {"id": family.id, "members": list(map(vars, family.members)), "links": list(map(vars, family.links))}
    return row if likeness is None else row | {"likeness": likeness}


def _print_family(family: "Family", likeness: float | None) -> None:
    print(f"Family {family.id}" if likeness is None else f"Family {family.id}, likeness {likeness:.2f}")
    titles = {member.id: f"{member.name} ({member.id})" if member.name else member.title for member in family.members}
    for link in family.links:
        statement = f"  {titles[link.first]} {link.wording} {titles[link.second]}"
        print(plain(f"{statement}: {link.why}" if link.why else statement))
