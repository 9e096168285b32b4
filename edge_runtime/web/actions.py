"""What the browser's forms do. Each goes back to a page, with a message."""

import logging
import os
from pathlib import Path
from threading import Thread
from urllib.parse import urlsplit

from flask import Blueprint, abort, flash, redirect, request, url_for
from werkzeug import Response

from edge_runtime.album.library import Library
from edge_runtime.album.names import called
from edge_runtime.album.scanning import organize
from edge_runtime.errors import KinlensError
from edge_runtime.web.pages import library, readable

routes = Blueprint("actions", __name__)


@routes.errorhandler(KinlensError)
@routes.errorhandler(OSError)
def refused(error: Exception) -> Response:
    flash(readable(str(error))[:300], "error")
    return back()


@routes.post("/people/<int:id>")
def edit(id: int) -> Response:
    name = request.form.get("name", "").strip() or None
    namesakes = set(called(library.database, name or "")) - {library.id_of(id)}
    library.edit(id, name, request.form.get("born"), request.form.get("gender"))
    flash(f"Saved. Someone else is called {name} too: if they are one, merge them." if namesakes else "Saved.")
    return back()


@routes.post("/people/<int:id>/merge")
def merge(id: int) -> Response:
    kept = library.merge(id, request.form["other"])
    flash("Merged.")
    return back() if "stay" in request.form else redirect(url_for("pages.person", id=kept), 303)


@routes.post("/people/<int:id>/differ")
def differ(id: int) -> Response:
    library.differ(id, request.form["other"])
    return back()


@routes.post("/people/<int:id>/hide")
def hide(id: int) -> Response:
    library.hide(id, "show" not in request.form)
    return back()


@routes.post("/people/<int:id>/forget")
def forget(id: int) -> Response:
    library.forget(id)
    flash("Forgotten.")
    return redirect("/", 303)


@routes.post("/faces")
def correct_faces() -> Response:
    faces, person = request.form.getlist("face", int), request.form.get("person", "").strip()
    match request.form["action"]:
        case "move" if person.isdecimal() or called(library.database, person):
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


@routes.post("/undo")
def undo() -> Response:
    flash(f"Undone: {library.undo()[:300]}.")
    return back()


@routes.post("/export/xmp")
def export_xmp() -> Response:
    exported = library.export_xmp()
    flash(f"Sidecars written: {exported.written}.")
    if exported.problems:
        flash(f"Passed over {len(exported.problems)}, such as {readable(exported.problems[0])[:300]}", "error")
    return back()


@routes.post("/export/links")
def export_links() -> Response:
    """Beside the library: a page may not choose where the server writes."""
    folder = library.path.with_name(f"{library.path.stem}-people")
    flash(f"Links made in {readable(str(folder))}: {library.export_links(folder).written}.")
    return back()


@routes.post("/scan")
def scan() -> Response:
    """Only the folders that the library already has, each with its own settings."""
    if not library.progress():
        folders = [
            tuple(row) for row in library.database.run("SELECT path, model, detector FROM folders ORDER BY time")
        ]
        Thread(target=_scan, args=(library.path, folders), daemon=True).start()
    flash("Looking for new photos.")
    return back()


def _scan(path: Path, folders: list[tuple[bytes, str, str]]) -> None:
    with Library(path) as own:
        for folder, _, detector in folders:
            try:
                problems = organize(os.fsdecode(folder), own, folders[-1][1], detector).problems
            except KinlensError as error:
                problems = [str(error)]
            for problem in problems:
                logging.warning("passed over %r", problem)


def back() -> Response:
    """To the page that sent the form, if it is ours."""
    ours = (request.referrer or "").startswith(request.host_url) and not urlsplit(request.referrer).path.startswith(
        "//"
    )
    return redirect(request.referrer if ours else "/", 303)
