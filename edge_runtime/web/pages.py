"""The pages about people and photos."""

import math
from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby
from typing import Any, NamedTuple

from flask import Blueprint, abort, g, render_template, request
from werkzeug import Response

from edge_runtime.album.records import TimelineFace
from edge_runtime.errors import PhotoError
from edge_runtime.photo.photo import Photo
from edge_runtime.web.common import PAGE_SIZE, download, library, page_offset, readable

routes = Blueprint("pages", __name__)
routes.add_app_template_filter(readable)

MAX_OFFERED_NAMES = 500  # The names that a browser offers while one is typed.
LONG_TIMELINE = 2 * PAGE_SIZE  # A person with more faces is shown by a sample of each age.
FACES_AN_AGE = 12  # The size of that sample.
FACES_A_QUESTION = 8  # The faces of each person in a review.
ANY_AGE = 200.0  # It stands for no upper limit.


class TimelineRow(NamedTuple):
    """Holds one year of a person's life."""

    age: int
    year: int | None  # The median date of its photos.
    total: int  # The number of its faces, of which only `faces` are shown.
    faces: Sequence[int]


@routes.app_context_processor
def shared() -> dict[str, Any]:
    """Give every template what the header and the forms need. The functions run only where they are used."""
    return {
        "last_edit": lambda: "library" in g and library.last_correction(),
        "named": lambda: library.named_people(MAX_OFFERED_NAMES),
        "page_size": PAGE_SIZE,
    }


@routes.get("/")
def people() -> str:
    """Show the wall of people."""
    found = library.people(
        hidden="hidden" in request.args,
        name_contains=request.args.get("name", ""),
        limit=PAGE_SIZE + 1,
        offset=page_offset(),
    )
    return render_template("people.html", people=found)


@routes.get("/people/<int:id>")
def person(id: int) -> str:
    """Show some faces from each year of a person's life. A row's link leads to the rest."""
    return render_template(
        "person.html",
        person=library.person(id),
        timeline=_timeline_rows(library.timeline(id)),
        gender=library.given_gender(id),
        clearest=library.clearest_still(id),
    )


@routes.get("/faces/<int:id>")
def photo(id: int) -> str:
    """Show the photo that a face is in."""
    source = library.face_source(id) or abort(404, "No such face.")
    faces = [face for face in library.faces_in_photo(source.photo_id) if face.page == source.page]
    if source.page > 1:  # The library has only the first page's size.
        with suppress(PhotoError):
            width, height = Photo(source.path, source.page).size
            source = source._replace(width=width, height=height)
    year = None if faces[0].taken else library.year_of(faces)
    return render_template("photo.html", chosen=id, faces=faces, year=year, photo=source)


@routes.get("/unsorted")
def unsorted() -> str:
    """Show the faces that have no person."""
    return render_template("unsorted.html", faces=library.unsorted_face_ids(PAGE_SIZE + 1, page_offset()))


@routes.get("/find")
def find() -> str:
    """Show a person's photos, by company and by age."""
    who = [name for field in ("person", "with") for name in request.args.getlist(field) if name.strip()]
    ages = request.args.get("from", 0.0, float), request.args.get("to", ANY_AGE, float)
    faces = library.find(*who, ages=ages, limit=PAGE_SIZE + 1, offset=page_offset()) if who else []
    return render_template("find.html", asked=bool(who), faces=faces)


@routes.get("/review")
def review() -> str:
    """Ask whether two people are one."""
    sides = [
        (side, _evenly_spaced(library.face_ids_by_age(side.id), FACES_A_QUESTION))
        for question in library.questions(count=1, skip=page_offset())
        for side in (question.first, question.second)
    ]
    return render_template("review.html", sides=sides, skip=page_offset())


@routes.get("/library")
def settings() -> str:
    """Show the library's folders and its exports."""
    return render_template("library.html", folders=library.folders())


@routes.get("/progress")
def progress() -> dict[str, Any]:
    """Tell the page's script how far a scan has come, as JSON. It is empty when none is running."""
    running = library.progress()
    return vars(running) if running else {}


@routes.get("/faces.csv")
def table() -> Response:
    """Send a row for each face."""
    return download(library.csv_content(), "faces.csv", "text/csv")


def _timeline_rows(faces: list[TimelineFace]) -> list[TimelineRow]:
    rows = []
    for age, found in groupby(faces, key=lambda face: face.age):
        of_age = list(found)
        ids = [face.id for face in of_age]
        years = [face.year for face in of_age if face.year]
        shown = _evenly_spaced(ids, FACES_AN_AGE) if len(faces) > LONG_TIMELINE else ids
        rows.append(TimelineRow(age, int(years[len(years) // 2]) if years else None, len(ids), shown))
    return rows


def _evenly_spaced(ids: list[int], count: int) -> list[int]:
    """Pick at most `count` from all along a list that is not empty."""
    return ids[:: math.ceil(len(ids) / count)]
