"""Print a library's faces and people, as a table or as JSON Lines. Tables give paths from the working directory."""

import os
from typing import TYPE_CHECKING

from edge_runtime.cli.shell import print_json, print_table

if TYPE_CHECKING:
    from edge_runtime.album.records import Person, StoredFace


def print_faces(faces: "list[StoredFace]", as_json: bool) -> None:
    """Print a row for each face."""
    if as_json:
        print_json(map(vars, faces))
        return
    here = os.path.join(os.getcwd(), "")
    print_table(
        [
            {
                "id": face.id or None,
                "person": face.person,
                "name": face.name,
                "age": int(face.age),
                "taken": face.taken and face.taken[:10],
                "photo": face.photo.removeprefix(here) + _place_in_file(face),
            }
            for face in faces
        ]
    )


def print_people(people: "list[Person]", as_json: bool) -> None:
    """Print a row for each person. In the table, a tilde marks an estimated birth."""
    if as_json:
        print_json(map(vars, people))
        return
    here = os.path.join(os.getcwd(), "")
    print_table(
        [
            {
                "id": person.id,
                "name": person.name,
                "photos": person.photos,
                "gender": person.gender,
                "ages": _age_span(*person.ages),
                "born": person.born or (person.birth_year and f"~{person.birth_year}"),
                "clearest photo": person.best_photo.removeprefix(here),
            }
            for person in people
        ]
    )


def _place_in_file(face: "StoredFace") -> str:
    if face.time is not None:
        return f" at {face.time:.1f} s"
    return f", page {face.page}" if face.page > 1 else ""


def _age_span(youngest: float, oldest: float) -> str:
    return str(int(oldest)) if int(youngest) == int(oldest) else f"{int(youngest)}-{int(oldest)}"
