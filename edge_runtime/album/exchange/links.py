"""Make a folder of symbolic links for each person. No photo is ever changed."""

import os
import re
from collections import Counter
from pathlib import Path

from edge_runtime.album.records import Exported, Person
from edge_runtime.album.store import listing, people
from edge_runtime.album.store.database import Database
from edge_runtime.errors import KinlensError

MARKER_FILE = ".kinlens-links"  # It shows that a folder is an earlier export.
RESERVED_CHARACTERS = r'[<>:"/\\|?*]'  # Some file system forbids each of these in a name.
# Most file systems allow 255 bytes in a name. Both limits leave room for an id.
MAX_FOLDER_BYTES = 200
MAX_STEM_LENGTH = 60


def write_links(database: Database, folder: Path) -> Exported:
    """Link each person's photos under `folder`. The links of an earlier export go, and nothing else is removed."""
    folder.mkdir(parents=True, exist_ok=True)
    if any(folder.iterdir()) and not (folder / MARKER_FILE).exists():
        raise KinlensError(f"{folder} holds other files: choose a new or empty folder")
    (folder / MARKER_FILE).touch()
    _remove_old_links(folder)

    exported = Exported()
    for person, name in _folder_names(people.listed(database)).items():
        own_folder = folder / name
        own_folder.mkdir(exist_ok=True)
        face_in_photo = {face.photo: face.id for face in listing.of_person(database, person)}
        for photo, face in face_in_photo.items():
            try:
                os.symlink(photo, os.path.join(own_folder, os.path.basename(photo)))
            except FileExistsError:  # Another folder has a photo of the same name.
                path = Path(photo)
                (own_folder / f"{path.stem[:MAX_STEM_LENGTH]}-{face}{path.suffix}").symlink_to(photo)
            exported.written += 1
    return exported


def _remove_old_links(folder: Path) -> None:
    for own_folder in [each for each in folder.iterdir() if each.is_dir() and not each.is_symlink()]:
        for link in [each for each in own_folder.iterdir() if each.is_symlink()]:
            link.unlink()
        if not any(own_folder.iterdir()):
            own_folder.rmdir()


def _folder_names(everyone: list[Person]) -> dict[int, str]:
    """Choose a safe name for each person's folder. Namesakes also get their ids."""
    names = {}
    for person in everyone:
        safe = re.sub(RESERVED_CHARACTERS, "_", person.title).encode()[:MAX_FOLDER_BYTES].decode(errors="ignore")
        names[person.id] = safe.strip(". ") or "_"
    uses = Counter(name.casefold() for name in names.values())
    return {id: name if uses[name.casefold()] == 1 else f"{name} ({id})" for id, name in names.items()}
