"""The pages about kinship."""

from pathlib import Path
from tempfile import TemporaryDirectory

from flask import Blueprint, abort, current_app, flash, render_template, request
from werkzeug import Response

from edge_runtime.album import gedcom
from edge_runtime.album.families import Family
from edge_runtime.album.relations import KINDS, said
from edge_runtime.web import actions
from edge_runtime.web.layout import places
from edge_runtime.web.pages import PAGE, library

routes = Blueprint("families", __name__)


@routes.get("/families")
def families() -> str:
    subject = request.args.get("of", "").strip()
    found = _families()
    if subject and found:
        found = [family for family, _ in library.family_of(subject, found)]
    return render_template("families.html", families=found[:PAGE], kinds=KINDS)


@routes.get("/families/<int:person>")
def family(person: int) -> str:
    """The family that a person is in."""
    person = library.id_of(person)
    found = next((each for each in _families() if person in {member.id for member in each.members}), None)
    members = {member.id: member for member in found.members} if found else {}
    return render_template("family.html", family=found, members=members, places=found and places(found), kinds=KINDS)


@routes.get("/compare")
def compare() -> str:
    """A person beside one other, or beside two who may be their parents."""
    names = [name for name in request.args.getlist("person") if name.strip()][:3]
    people = [library.person(name) for name in names]
    if len(people) < 2:
        return render_template("compare.html", people=[])
    resemblance = library.takes_after(*(person.id for person in people))
    found = library.compare(*(person.id for person in people)) if len(people) == 2 else None
    both = None if found else library.child_of(*(person.id for person in people))
    return render_template("compare.html", people=people, resemblance=resemblance, comparison=found, both=both)


@routes.get("/family.ged")
def download() -> Response:
    text = gedcom.write(library.members(), said(library.database)).encode("utf-8-sig")
    return Response(text, mimetype="text/plain", headers={"Content-Disposition": "attachment; filename=family.ged"})


@actions.routes.post("/relations")
def relate() -> Response:
    library.relate(request.form["first"], request.form["kind"] or None, request.form["second"])
    return actions.back()


@actions.routes.post("/import")
def upload() -> Response:
    request.max_content_length = gedcom.MOST_BYTES
    with TemporaryDirectory() as folder:
        (request.files.get("file") or abort(400, "Choose a file.")).save(file := Path(folder, "upload.ged"))
        imported = library.import_gedcom(file)
    flash("People: {matched} matched by name, {added} added. Relations added: {relations}.".format(**vars(imported)))
    return actions.back()


def _families() -> list[Family]:
    """Worked out again only when the library has changed."""
    (row,) = library.database.run(
        "SELECT (SELECT total(id) FROM history), (SELECT changes FROM history ORDER BY id DESC LIMIT 1),"
        " (SELECT total(time + done) FROM folders), count(*), total(photos) FROM summaries"
    )
    state, found = current_app.extensions.get("families", (None, []))
    if state != tuple(row):
        found = library.families()
        current_app.extensions["families"] = tuple(row), found
    return list(found)
