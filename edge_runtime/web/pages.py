"""What the browser shows."""

import io
import os
from itertools import groupby
from typing import Any, cast

from flask import Blueprint, abort, g, render_template, request
from werkzeug import Response
from werkzeug.local import LocalProxy

from edge_runtime.album.catalogue import AMONG, StoredFace, listed
from edge_runtime.album.exporting import write_csv
from edge_runtime.album.history import last_edit
from edge_runtime.album.library import Library
from edge_runtime.album.names import tidied
from edge_runtime.album.people import AGE, FACES, SHOWN, Person

routes = Blueprint("pages", __name__)
library = cast(Library, LocalProxy(lambda: g.library))

PAGE = 120  # faces or people
MOST_NAMES = 500  # offered while one is typed
EACH_AGE = 12  # faces on a timeline


@routes.app_context_processor
def shared() -> dict[str, Any]:
    def named() -> list[Person]:
        return library.people_where("name NOT NULL", page=(0, MOST_NAMES))

    return {"last_edit": lambda: "library" in g and last_edit(library.database), "named": named, "page_size": PAGE}


@routes.app_template_filter()
def readable(path: str) -> str:
    """A file's name need not be valid text."""
    return os.fsencode(path).decode(errors="replace")


@routes.get("/")
def people() -> str:
    wanted, hidden = tidied(request.args.get("name", "")).casefold(), "hidden" in request.args
    condition, values = "hidden = ?", list[object]([hidden])
    if wanted:
        names = library.database.run("SELECT id, name FROM people WHERE name NOT NULL")
        condition += f" AND id {AMONG}"
        values.append(listed(id for id, name in names if wanted in name.casefold()))
    return render_template("people.html", people=library.people_where(condition, *values, page=(_skip(), PAGE + 1)))


@routes.get("/people/<int:id>")
def person(id: int) -> str:
    """Some faces of each year of their life. A row's link leads to the rest."""
    who = library.person(id)
    faces = library.database.run(
        f"SELECT CAST({AGE} AS INTEGER) AS years, faces.id, year FROM {FACES}"
        f" WHERE person = ? AND {SHOWN} ORDER BY years, year",
        who.id,
    )
    timeline, ((given,),) = [], library.database.run("SELECT gender FROM people WHERE id = ?", who.id)
    for age, found in groupby(faces, key=lambda face: face["years"]):
        _, ids, years = zip(*found, strict=True)
        dated = [year for year in years if year]
        shown = ids[:: -(-len(ids) // EACH_AGE)] if len(faces) > 2 * PAGE else ids
        timeline.append({"age": age, "year": dated and int(dated[len(dated) // 2]), "count": len(ids), "faces": shown})
    clearest = library.faces_where("person = ? AND time IS NULL", who.id, order="quality DESC", page=(0, 1))
    return render_template("person.html", person=who, timeline=timeline, gender=given, clearest=clearest)


@routes.get("/faces/<int:id>")
def photo(id: int) -> str:
    """The photo that a face is in."""
    if not (
        rows := library.database.run(f"SELECT photo, width, height FROM {FACES} WHERE faces.id = ? AND {SHOWN}", id)
    ):
        abort(404, "No such face.")
    faces = library.faces_where("photo = ?", rows[0]["photo"])
    year = None if faces[0].taken else library.year_of(faces)
    return render_template("photo.html", chosen=id, faces=faces, year=year, photo=rows[0])


@routes.get("/unsorted")
def unsorted() -> str:
    ids = library.database.ids(
        "SELECT faces.id FROM faces JOIN photos ON photos.id = photo"
        f" WHERE person IS NULL AND {SHOWN} ORDER BY photo DESC LIMIT ?, ?",
        *(_skip(), PAGE + 1),
    )
    return render_template("unsorted.html", faces=ids)


@routes.get("/find")
def find() -> str:
    who = [name for field in ("person", "with") for name in request.args.getlist(field) if name.strip()]
    ages = request.args.get("from", 0.0, float), request.args.get("to", 200.0, float)
    faces: list[StoredFace] = library.find(*who, ages=ages, page=(_skip(), PAGE + 1)) if who else []
    return render_template("find.html", asked=bool(who), faces=faces)


@routes.get("/review")
def review() -> str:
    question = next(iter(library.questions(1, _skip())), None)
    sides = [(each, _some_faces(each.id)) for each in (question.first, question.second)] if question else []
    return render_template("review.html", sides=sides, skip=_skip())


@routes.get("/library")
def settings() -> str:
    folders = [os.fsdecode(path) for (path,) in library.database.run("SELECT path FROM folders ORDER BY path")]
    return render_template("library.html", folders=folders)


@routes.get("/progress")
def progress() -> dict[str, Any]:
    return vars(running) if (running := library.progress()) else {}


@routes.get("/faces.csv")
def table() -> Response:
    write_csv(library, text := io.StringIO())
    headers = {"Content-Disposition": "attachment; filename=faces.csv"}
    return Response(text.getvalue().encode("utf-8-sig", "backslashreplace"), mimetype="text/csv", headers=headers)


def _skip() -> int:
    return min(max(request.args.get("skip", 0, int), 0), 10**9)


def _some_faces(person: int, count: int = 8) -> list[int]:
    """From youngest to oldest."""
    ids = library.database.ids(
        f"SELECT faces.id FROM faces JOIN photos ON photos.id = photo WHERE person = ? AND {SHOWN} ORDER BY age", person
    )
    return ids[:: -(-len(ids) // count)]
