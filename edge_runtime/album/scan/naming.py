"""Give faces the names that their files have for them, where the user has not said otherwise."""

from edge_runtime.album.scan.regions import NamedBoxes, match_regions, relative_boxes
from edge_runtime.album.store import assignments, faces, labels, people
from edge_runtime.album.store.database import Database
from edge_runtime.album.store.records import FaceRow


def name_faces(database: Database, photo: int, size: tuple[int, int], names: NamedBoxes) -> None:
    """Take in the named regions of a photo of this width and height.

    A name counts once, so that it never undoes a later correction: it is then the face's `label`. One that the user's
    word outranks does not become the label, and that tells an export to leave it in the file.
    """
    if not names.sources:
        return
    rows = [row for row in faces.in_photo(database, photo) if row.time is None]  # Those of the first page.
    boxes = relative_boxes([row.box for row in rows], size)
    name_of: dict[int, str] = {}
    for source in reversed(names.sources):  # The sidecar comes last, and so wins.
        matches = match_regions(boxes, [region.box for region in source], names.orientation)
        name_of |= {index: source[region].name for index, region in matches.items()}

    for index, name in sorted(name_of.items()):
        face = rows[index]
        if face.label == name or face.state:
            continue
        if face.placed != "user" and (person := _person_for(database, face, name)):
            labels.assign_by_label(database, face.id, name, person)
        elif face.person in people.called(database, name):
            labels.set_label(database, face.id, name)


def _person_for(database: Database, face: FaceRow, name: str) -> int | None:
    """Find, name or add the person whom a file's name stands for. Return None if the user has said otherwise."""
    bearers = people.called(database, name)
    if not bearers and (renamed := labels.usual_bearer(database, name)):
        bearers = [renamed]
    if bearers:
        bearer = face.person if face.person and face.person in bearers else bearers[0]
        return None if assignments.is_refused(database, face.id, bearer) else bearer
    if face.person and people.row_of(database, face.person).name is None:
        people.name_from_file(database, face.person, name)
        return face.person
    if face.person and not labels.has_labels(database, face.person):
        return None  # The user named them here, and the file has another name for them.
    return people.add(database, name)
