"""What the browser's forms do. Each goes back to a page, with a message."""

import logging
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

from flask import Blueprint, abort, flash, redirect, request, url_for
from werkzeug import Response

from edge_runtime.album.library import Library
from edge_runtime.album.records import MAX_GEDCOM_BYTES
from edge_runtime.errors import KinlensError
from edge_runtime.web.common import SEE_OTHER, back, library, readable

routes = Blueprint("actions", __name__)

MAX_MESSAGE_LENGTH = 300  # Messages travel in a cookie, which holds only about 4 kB.


@routes.errorhandler(KinlensError)
@routes.errorhandler(OSError)
def refused(error: Exception) -> Response:
    """Explain on the form's own page why it was refused."""
    flash(readable(str(error))[:MAX_MESSAGE_LENGTH], "error")
    return back()


@routes.post("/people/<int:id>")
def edit(id: int) -> Response:
    """Set a person's name, birth and gender."""
    name = request.form.get("name", "").strip() or None
    namesakes = set(library.called(name or "")) - {library.id_of(id)}
    library.edit(id, name, request.form.get("born"), request.form.get("gender"))
    flash(f"Saved. Someone else is called {name} too: if they are one, merge them." if namesakes else "Saved.")
    return back()


@routes.post("/people/<int:id>/merge")
def merge(id: int) -> Response:
    """Merge two people, and show the result. The review asks to `stay` instead."""
    kept = library.merge(id, request.form["other"])
    flash("Merged.")
    return back() if "stay" in request.form else redirect(url_for("pages.person", id=kept), SEE_OTHER)


@routes.post("/people/<int:id>/differ")
def differ(id: int) -> Response:
    """Keep two people apart."""
    library.differ(id, request.form["other"])
    return back()


@routes.post("/people/<int:id>/hide")
def hide(id: int) -> Response:
    """Hide a person, or show them again."""
    library.hide(id, "show" not in request.form)
    return back()


@routes.post("/people/<int:id>/forget")
def forget(id: int) -> Response:
    """Erase a person for good."""
    library.forget(id)
    flash("Forgotten.")
    return redirect("/", SEE_OTHER)


@routes.post("/faces")
def correct_faces() -> Response:
    """Move, detach or reject the selected faces. Moving them to a name that no one has makes a new person."""
    faces = request.form.getlist("face", int)
    person = request.form.get("person", "").strip()
    match request.form["action"]:
        case "move" if person.isdecimal() or library.called(person):
            library.move(faces, person)
        case "move":
            library.split(faces, person or None)
        case "detach":
            library.detach(faces)
        case "reject":
            library.reject(faces)
        case _:
            abort(400, "No such action.")
    flash("Done.")
    return back()


@routes.post("/relations")
def relate() -> Response:
    """Confirm a relation, or with an empty kind reject it."""
    library.relate(request.form["first"], request.form["kind"] or None, request.form["second"])
    return back()


@routes.post("/undo")
def undo() -> Response:
    """Take back the last correction."""
    flash(f"Undone: {library.undo()[:MAX_MESSAGE_LENGTH]}.")
    return back()


@routes.post("/import")
def import_gedcom() -> Response:
    """Take in an uploaded GEDCOM file."""
    request.max_content_length = MAX_GEDCOM_BYTES
    upload = request.files.get("file") or abort(400, "Choose a file.")
    with TemporaryDirectory() as folder:
        file = Path(folder, "upload.ged")
        upload.save(file)
        flash(library.import_gedcom(file).summary)
    return back()


@routes.post("/export/xmp")
def export_xmp() -> Response:
    """Write the names into sidecars."""
    exported = library.export_xmp()
    flash(f"Sidecars written: {exported.written}.")
    if exported.problems:
        example = readable(exported.problems[0])[:MAX_MESSAGE_LENGTH]
        flash(f"Passed over {len(exported.problems)}, such as {example}", "error")
    return back()


@routes.post("/export/links")
def export_links() -> Response:
    """Make the folders of links beside the library, because a page may not choose where the server writes."""
    folder = library.path.with_name(f"{library.path.stem}-people")
    flash(f"Links made in {readable(str(folder))}: {library.export_links(folder).written}.")
    return back()


@routes.post("/scan")
def scan() -> Response:
    """Start looking for new photos, but only in the folders that the library already has."""
    if not library.progress():
        Thread(target=_rescan, args=(library.path,), daemon=True).start()
    flash("Looking for new photos.")
    return back()


def _rescan(path: Path) -> None:
    with Library(path) as own_library:  # The request's library belongs to its thread, and closes with it.
        for problem in own_library.rescan():
            logging.warning("passed over %r", problem)
