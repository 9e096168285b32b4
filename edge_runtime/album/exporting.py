"""A library's names, for other tools: folders of links, or CSV. No photo is ever changed."""

import csv
import os
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import TextIO

from edge_runtime.album.catalogue import Catalogue
from edge_runtime.errors import KinlensError

COLUMNS = ("id", "photo", "x1", "y1", "x2", "y2", "person", "name", "age", "gender", "taken")
LINKS_MARK = ".kinlens-links"


@dataclass
class Exported:
    written: int = 0  # sidecars, links or rows
    problems: list[str] = field(default_factory=list)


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
        for photo, face in {face.photo: face.id for face in library.faces(person.id)}.items():
            try:
                os.symlink(photo, os.path.join(own, os.path.basename(photo)))
            except FileExistsError:
                (own / f"{Path(photo).stem[:60]}-{face}{Path(photo).suffix}").symlink_to(photo)
            exported.written += 1
    return exported
