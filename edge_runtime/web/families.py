"""The pages about kinship."""

from typing import NamedTuple

from flask import Blueprint, current_app, render_template, request
from werkzeug import Response

from edge_runtime.album.records import RELATION_KINDS, Family
from edge_runtime.web.common import PAGE_SIZE, download, library
from edge_runtime.web.layout import lay_out

routes = Blueprint("families", __name__)


class CachedFamilies(NamedTuple):
    """Holds the families as they were at one revision of the library."""

    revision: object
    families: list[Family]


@routes.get("/families")
def families() -> str:
    """List the families, by size or by likeness to someone."""
    subject = request.args.get("of", "").strip()
    found = _families()
    if subject and found:
        found = [family for family, _ in library.family_of(subject, found)]
    return render_template("families.html", families=found[:PAGE_SIZE], kinds=RELATION_KINDS)


@routes.get("/families/<int:person>")
def family(person: int) -> str:
    """Draw the family that a person is in."""
    person = library.id_of(person)
    found = next((each for each in _families() if any(member.id == person for member in each.members)), None)
    members = {member.id: member for member in found.members} if found else {}
    places = lay_out(found) if found else None
    return render_template("family.html", family=found, members=members, places=places, kinds=RELATION_KINDS)


@routes.get("/compare")
def compare() -> str:
    """Show a person beside one other, or beside two who may be their parents."""
    names = [name for name in request.args.getlist("person") if name.strip()][:3]
    people = [library.person(name) for name in names]
    if len(people) < 2:
        return render_template("compare.html", people=[])
    ids = [person.id for person in people]
    return render_template(
        "compare.html",
        people=people,
        resemblance=library.takes_after(*ids),
        comparison=library.compare(*ids) if len(ids) == 2 else None,
        both=library.child_of(*ids) if len(ids) == 3 else None,
    )


@routes.get("/family.ged")
def gedcom() -> Response:
    """Send the confirmed tree."""
    return download(library.gedcom_content(), "family.ged", "text/plain")


def _families() -> list[Family]:
    """Return the families, which are worked out again only when the library has changed."""
    revision = library.revision()
    cached: CachedFamilies | None = current_app.extensions.get("families")
    if cached is None or cached.revision != revision:
        cached = CachedFamilies(revision, library.families())
        current_app.extensions["families"] = cached
    return cached.families
