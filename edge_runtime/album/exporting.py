"""A library's names, for other tools: XMP sidecars, folders of links, or CSV. No photo is ever changed."""

import csv
import os
import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from sqlite3 import Row
from typing import TextIO

from edge_runtime.album.catalogue import Catalogue
from edge_runtime.album.people import FACES
from edge_runtime.errors import KinlensError, PhotoError
from edge_runtime.photo.sidecars import xmp_names

COLUMNS = ("id", "photo", "x1", "y1", "x2", "y2", "person", "name", "age", "gender", "taken")
LINKS_MARK = ".kinlens-links"


@dataclass
class Exported:
    written: int = 0  # sidecars, links or rows
    problems: list[str] = field(default_factory=list)


def check_suffix(file: str | os.PathLike[str], suffix: str) -> Path:
    if Path(file).suffix.lower() != suffix:
        raise KinlensError(f"{file}: the name must end in {suffix}, so that no other kind of file is overwritten")
    return Path(file).expanduser()


def write_csv(library: Catalogue, file: TextIO) -> Exported:
    writer, faces = csv.writer(file), library.faces()
    writer.writerow(COLUMNS)
    for face in faces:
        cells = (face.id, face.photo, *map(round, face.box), face.person, face.name, round(face.age, 1))
        writer.writerow(map(_as_text, (*cells, face.gender, face.taken)))
    return Exported(len(faces))


def _as_text(cell: object) -> object:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell


def write_links(library: Catalogue, folder: Path) -> Exported:
    """A folder for each person. The links of an earlier export are replaced, and nothing else is removed."""
    folder.mkdir(parents=True, exist_ok=True)
    if any(folder.iterdir()) and not (folder / LINKS_MARK).exists():
        raise KinlensError(f"{folder} holds other files: choose a new or empty folder")
    (folder / LINKS_MARK).touch()
    for own in [each for each in folder.iterdir() if each.is_dir() and not each.is_symlink()]:
        for link in filter(Path.is_symlink, list(own.iterdir())):
            link.unlink()
        if not any(own.iterdir()):
            own.rmdir()
    people, exported = library.people(), Exported()
    titles = [re.sub(r'[<>:"/\\|?*]', "_", person.title).encode()[:200].decode(errors="ignore") for person in people]
    titles = [title.strip(". ") or "_" for title in titles]
    uses = Counter(title.casefold() for title in titles)
    for person, title in zip(people, titles, strict=True):
        (own := folder / (title if uses[title.casefold()] == 1 else f"{title} ({person.id})")).mkdir(exist_ok=True)
        for photo, face in {Path(face.photo): face.id for face in library.faces(person.id)}.items():
            link = own / photo.name
            (link.with_stem(f"{link.stem[:60]}-{face}") if os.path.lexists(link) else link).symlink_to(photo)
            exported.written += 1
    return exported


def write_sidecars(library: Catalogue) -> Exported:
    """Beside each photo that has named people, or that once had."""
    rows = library.database.run(
        "SELECT faces.id, path, x1, y1, x2, y2, label, iif(hidden OR state NOT NULL, NULL, name) AS name, stamp"
        f" FROM {FACES} WHERE path NOT NULL AND time IS NULL ORDER BY path, x1"
    )
    exported = Exported()
    for path, found in groupby(rows, key=lambda row: Path(os.fsdecode(row["path"]))):
        faces = list(found)
        if any(face["name"] for face in faces) or any(path.with_name(name).exists() for name in xmp_names(path)):
            try:
                exported.written += _write_sidecar(library, path, faces)
            except OSError as error:
                exported.problems.append(str(error) if isinstance(error, PhotoError) else f"{path}: {error.strerror}")
    return exported


def _write_sidecar(library: Catalogue, path: Path, faces: list[Row]) -> bool:
    """A region that is there already takes the face's name. Of the others, only our own are ever removed."""
    from edge_runtime.album.regions import covered, shares
    from edge_runtime.photo.files import media_file
    from edge_runtime.photo.photo import Photo
    from edge_runtime.photo.picture import turn_boxes
    from edge_runtime.photo.xmp import Packet

    photo, options = Photo(path), [path.with_name(name) for name in xmp_names(path)]
    if media_file(str(path), 0).stamp != faces[0]["stamp"]:
        raise PhotoError(f"{path}: changed since it was analysed; run `kinlens organize` first")
    file = next((each for each in options if each.exists()), options[0]).resolve()
    try:
        packet = Packet(file.read_bytes() if file.exists() else b"")
    except PhotoError as error:
        raise PhotoError(f"{file}: {error}, and left as it is") from error
    before, boxes, listed = bytes(packet), shares(faces, photo.size), set()
    for schema, found in groupby(sorted(packet.regions(), key=lambda each: each.schema), lambda each: each.schema):
        regions = list(found)
        for place, region in covered(boxes, [each.box for each in regions], photo.orientation).items():
            if name := faces[place]["name"]:
                regions[region].rename(name)
                listed |= {place} if schema == "MWG" else set()
            elif regions[region].ours:
                regions[region].remove()
    stored_size = (photo.size[1], photo.size[0]) if photo.orientation > 4 else photo.size
    for place, face in enumerate(faces):
        if face["name"] and place not in listed:
            packet.add(face["name"], turn_boxes(boxes[place], photo.orientation, back=True), stored_size)
    if changed := bytes(packet) != before:
        _replace(file, bytes(packet))
    with library.database.transaction():  # or the next scan would take these names for news
        for face in faces:
            if face["name"] and face["name"] != face["label"]:
                library.database.update("faces", face["id"], {"label": face["name"]})
    return changed


def _replace(file: Path, content: bytes) -> None:
    """Whole or not at all, and with the permissions that it had."""
    partial = file.with_name(f".kinlens-{os.getpid()}.partial")
    try:
        partial.write_bytes(content)
        if file.exists():
            partial.chmod(file.stat().st_mode)
        partial.replace(file)
    finally:
        partial.unlink(missing_ok=True)
