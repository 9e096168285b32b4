"""The library, as users see it. The command line and the web pages reach an album only through this module.

Whatever loads OpenCV or a model, and most of `exchange`, is imported where it is used, so that commands start quickly.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Self

from platformdirs import user_data_path

from edge_runtime.album import corrections, search
from edge_runtime.album.exchange.table import encode_csv
from edge_runtime.album.exchange.writing import write_export
from edge_runtime.album.family import queries
from edge_runtime.album.records import (
    MIN_PARENT_CHANCE,
    Exported,
    FaceSource,
    Family,
    Imported,
    Member,
    Person,
    Progress,
    Question,
    Report,
    ScanSettings,
    StoredFace,
    TimelineFace,
    Who,
    Year,
)
from edge_runtime.album.scan.progress import scan_progress
from edge_runtime.album.store import embeddings, folders, history, listing, people, photos
from edge_runtime.album.store.database import Database
from edge_runtime.album.store.summaries import refresh_summaries
from edge_runtime.errors import KinlensError
from edge_runtime.faces import comparing
from edge_runtime.faces.comparing import Comparison
from edge_runtime.faces.face import Face
from edge_runtime.inference.manifest import ModelSpec
from edge_runtime.inference.tiers import DEFAULT_TIER

if TYPE_CHECKING:
    from edge_runtime.album.exchange.gedcom_writer import Gedcom
    from edge_runtime.album.recognition import Recogniser


class Library:
    """Holds an album's faces and people, in one SQLite file. It belongs to one thread.

    A person is given by id or by name, and faces by their ids. A request that cannot be met raises `LibraryError`, and
    changes nothing.
    """

    def __init__(self, path: str | PathLike[str] | None = None, create: bool = True) -> None:
        """Open the file, which by default lies in the user's data directory. `create` makes it if it is missing."""
        self.path = Path(path or user_data_path("kinlens", appauthor=False) / "library.db").expanduser()
        self.database = Database(self.path, create, after_migration=refresh_summaries)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the file. A `with` block does this at its end."""
        self.database.close()

    # People

    def people(
        self, hidden: bool = False, *, name_contains: str = "", limit: int | None = None, offset: int = 0
    ) -> list[Person]:
        """List the people, those in the most photos first. With `hidden`, list the hidden ones instead."""
        return people.listed(self.database, hidden, name_contains, limit, offset)

    def named_people(self, limit: int | None = None) -> list[Person]:
        """List the people who have a name, hidden or not, those in the most photos first."""
        return people.named(self.database, limit)

    def person(self, person: Who) -> Person:
        """Return one person, who must be in a photo."""
        return people.pictured(self.database, person)

    def id_of(self, person: Who) -> int:
        """Return a person's id. The id of someone who was merged into another finds that other."""
        return people.id_of(self.database, person)

    def called(self, name: str) -> list[int]:
        """List the ids of everyone with this name, in any letter case."""
        return people.called(self.database, name)

    def given_gender(self, person: Who) -> str | None:
        """Return the gender that the user set, or None if it is left to the estimate."""
        return people.row_of(self.database, self.id_of(person)).gender

    def questions(self, count: int = 20, skip: int = 0) -> list[Question]:
        """List pairs who may be one person. Likely pairs, of people with many photos or a name, come first."""
        return search.questions(self.database, count, skip)

    # Faces and photos

    def faces(self, person: Who | None = None) -> list[StoredFace]:
        """List the faces of everyone who is not hidden, or those of one person, by the path of their photo."""
        if person is None:
            return listing.visible(self.database)
        return listing.of_person(self.database, self.id_of(person))

    def face(self, face: int) -> StoredFace | None:
        """Return one face, or None if there is none with this id, or it is rejected, forgotten or gone."""
        return listing.by_id(self.database, face)

    def face_source(self, face: int) -> FaceSource | None:
        """Return the photo and the landmarks of a face, or None wherever `face` would."""
        return listing.source(self.database, face)

    def face_crop(self, face: int) -> bytes | None:
        """Return the aligned crop of a face as a JPEG, or None if the library holds none."""
        return listing.crop(self.database, face)

    def faces_in_photo(self, photo: int) -> list[StoredFace]:
        """List the faces of the photo with this id, from left to right."""
        return listing.in_photo(self.database, photo)

    def photo_path(self, photo: int) -> str | None:
        """Return the path of the photo with this id, or None if there is none or it is gone."""
        return photos.path_of(self.database, photo)

    def clearest_still(self, person: Who) -> StoredFace | None:
        """Return a person's clearest face in a photo, or None if they are only in videos."""
        return listing.clearest_still(self.database, self.id_of(person))

    def timeline(self, person: Who) -> list[TimelineFace]:
        """List a person's faces by their age in whole years, and then by date."""
        return listing.timeline(self.database, self.id_of(person))

    def face_ids_by_age(self, person: Who) -> list[int]:
        """List the ids of a person's faces, from the youngest-looking to the oldest."""
        return listing.ids_by_age(self.database, self.id_of(person))

    def unsorted_face_ids(self, limit: int | None = None, offset: int = 0) -> list[int]:
        """List the ids of the faces that have no person, starting with the photos that were added last."""
        return listing.unsorted_ids(self.database, limit, offset)

    def find(
        self,
        person: Who,
        *others: Who,
        ages: tuple[float, float] | None = None,
        limit: int | None = None,
        offset: int = 0,
    ) -> list[StoredFace]:
        """List a person's face in each photo that also shows all the `others`, by date.

        The `ages` (3, 5) run from the third birthday to the sixth.
        """
        return search.find(self.database, person, others, ages, limit, offset)

    def who(self, photo: str | PathLike[str]) -> list[StoredFace]:
        """List the faces of a photo. One that is not in the library is analysed, and not added: its faces have id 0."""
        path = Path(photo).expanduser().resolve()
        known = photos.at_path(self.database, path)
        if known and known.digest != photos.NOT_READ:
            return self.faces_in_photo(known.id)
        from edge_runtime.album.recognition import recognise_file

        return recognise_file(path, self.last_settings(), self.recogniser)

    def year_of(self, faces: list[StoredFace]) -> Year | None:
        """Estimate when one photo was taken, from its people's births and ages. Return None if no birth is known."""
        return search.year_of(self.database, faces)

    def recogniser(self, model: ModelSpec) -> "Recogniser":
        """Return a snapshot of the people, which recognises them among faces that this model describes."""
        from edge_runtime.album.recognition import Recogniser

        self._catch_up(model)
        return Recogniser(self.database, model)

    # Corrections

    def name(self, person: Who, name: str) -> int:
        """Name a person, and return their id."""
        return self.edit(person, name=name)

    def edit(self, person: Who, name: str | None = None, born: str | None = None, gender: str | None = None) -> int:
        """Set what is given, and return the person's id. An empty `born` or `gender` goes back to the estimate."""
        return corrections.edit_person(self.database, person, name, born, gender)

    def hide(self, person: Who, hidden: bool = True) -> None:
        """Leave a person out of lists and exports, or show them again."""
        corrections.hide(self.database, person, hidden)

    def merge(self, person: Who, *others: Who) -> int:
        """Make several people one. The first of them who has a name keeps their id, which is returned."""
        return corrections.merge(self.database, [person, *others])

    def differ(self, first: Who, second: Who) -> None:
        """Say that two people are two, so that they are neither merged nor asked about again."""
        corrections.differ(self.database, first, second)

    def move(self, faces: Iterable[int], person: Who) -> None:
        """Give faces to a person."""
        corrections.move(self.database, faces, person)

    def split(self, faces: Iterable[int], name: str | None = None) -> int:
        """Make a new person of some faces, and return their id."""
        return corrections.split(self.database, faces, name)

    def detach(self, faces: Iterable[int]) -> None:
        """Say that faces are not the person that they were given to. The next `organize` looks for another."""
        corrections.detach(self.database, faces)

    def reject(self, faces: Iterable[int]) -> None:
        """Say that these are not faces."""
        corrections.reject(self.database, faces)

    def relate(self, first: Who, kind: str | None, second: Who) -> None:
        """Say that `first` is the `kind` of `second`. None says that they are not related in any of those ways."""
        corrections.relate(self.database, first, kind, second)

    def undo(self) -> str:
        """Take back the last correction, and say which it was."""
        return corrections.undo(self.database)

    def last_correction(self) -> str | None:
        """Say which correction `undo` would take back, if there is one."""
        return history.last_title(self.database)

    def forget(self, person: Who) -> None:
        """Erase a person for good. Only the places of their faces stay, so that no scan finds them again."""
        corrections.forget(self.database, person)

    # Kinship

    def families(self, least: float = MIN_PARENT_CHANCE) -> list[Family]:
        """List the families, the largest first. A parent is suggested from the chance `least`; above 1, nothing is."""
        return queries.families(self.database, self._model() if least <= 1 else None, least)

    def members(self) -> dict[int, Member]:
        """Return everyone who can be in a family tree, by id."""
        return people.members(self.database)

    def family_of(
        self, person: Who | Sequence[Face], families: Sequence[Family] | None = None
    ) -> list[tuple[Family, float]]:
        """Rank the families by likeness to a person of the library, or to some faces, and give each with its score.

        A person's own photos are left out. `families` saves working them out again.
        """
        if families is None:
            families = self.families()
        return queries.rank_families(self.database, self._model(), person, families)

    def compare(self, first: Who, second: Who) -> Comparison:
        """Compare two people as `FaceAnalyzer.compare` does, over all their photos."""
        model = self._model()
        one, other = (queries.faces_to_compare(self.database, model, person) for person in (first, second))
        return comparing.compare(one, other, model.calibration)

    def child_of(self, child: Who, father: Who, mother: Who) -> float:
        """Return the probability that a child is theirs, as `FaceAnalyzer.child_of` does, over all their photos."""
        model = self._model()
        own, his, hers = (queries.faces_to_compare(self.database, model, person) for person in (child, father, mother))
        return comparing.child_of(own, his, hers, model.calibration)

    def takes_after(self, child: Who, *parents: Who) -> dict[int, float]:
        """Return how much a child resembles each parent, by id. 0.5 is halfway between a stranger and a relative.

        Without `parents`, the confirmed birth parents are taken.
        """
        return queries.takes_after(self.database, self._model(), child, parents)

    # Exchange with other programs

    def export_xmp(self, overwrite: bool = False) -> Exported:
        """Write names into sidecars. Without `overwrite`, a name typed in another tool is kept and reported."""
        from edge_runtime.album.exchange.xmp import write_sidecars

        return write_sidecars(self.database, overwrite)

    def export_links(self, folder: str | PathLike[str]) -> Exported:
        """Make a folder of links to each person's photos, in a new or empty `folder`, or over an earlier export."""
        from edge_runtime.album.exchange.links import write_links

        return write_links(self.database, Path(folder).expanduser())

    def export_csv(self, file: str | PathLike[str], overwrite: bool = False) -> Exported:
        """Write a row for each face. Without `overwrite`, only an unchanged earlier export is replaced."""
        faces = self.faces()
        write_export(self.path, file, ".csv", encode_csv(faces), overwrite)
        return Exported(len(faces))

    def export_gedcom(self, file: str | PathLike[str], overwrite: bool = False) -> Exported:
        """Write the confirmed tree. Without `overwrite`, only an unchanged earlier export is replaced."""
        gedcom = self._gedcom()
        write_export(self.path, file, ".ged", gedcom.content, overwrite)
        return Exported(gedcom.individuals)

    def csv_content(self) -> bytes:
        """Return what `export_csv` would write."""
        return encode_csv(self.faces())

    def gedcom_content(self) -> bytes:
        """Return what `export_gedcom` would write."""
        return self._gedcom().content

    def import_gedcom(self, file: str | PathLike[str]) -> Imported:
        """Take in a family tree. People are matched by name and birth, and what the user has already said stays."""
        from edge_runtime.album.exchange.gedcom_import import import_gedcom

        return import_gedcom(self.database, file)

    # Scans

    def folders(self) -> list[str]:
        """List the folders that have been organized, by path."""
        return sorted(folders.settings_by_folder(self.database), key=os.fsencode)

    def last_settings(self) -> ScanSettings:
        """Return the model and the detector of the last scan."""
        return folders.last_settings(self.database)

    def progress(self) -> Progress | None:
        """Return how far a running `organize` has come, in any process, or None if there is none."""
        return scan_progress(self.database)

    def rescan(self) -> Iterator[str]:
        """Organize each folder again, with its own detector and the last model, and yield the problems met."""
        model = self.last_settings().model
        for folder, settings in folders.settings_by_folder(self.database).items():
            try:
                yield from organize(folder, self, model, settings.detector).problems
            except KinlensError as error:
                yield str(error)

    def revision(self) -> object:
        """Return a value that changes with each correction and scan, by which to tell that a result is out of date."""
        return history.revision(self.database)

    def _gedcom(self) -> "Gedcom":
        from edge_runtime.album.exchange.gedcom_writer import encode_gedcom

        members = self.members()
        return encode_gedcom(members, queries.relations_among(self.database, members))

    def _model(self) -> ModelSpec:
        """Return the model of the last scan, once every face has been described by its present version."""
        model = ModelSpec.load(self.last_settings().model)
        self._catch_up(model)
        return model

    def _catch_up(self, model: ModelSpec) -> None:
        if embeddings.stale_faces(self.database, model.id):
            from edge_runtime.album.scan.reembedding import catch_up

            catch_up(self.database, model)


def organize(
    folder: str | PathLike[str],
    library: Library,
    model: str | PathLike[str] = DEFAULT_TIER,
    detector: str = "group",
    workers: int | None = None,
    progress: bool = False,
    regroup: bool = False,
    prune: bool = False,
    delegate: str | None = None,
) -> Report:
    """Analyse what is new or changed under `folder`, and group the faces into people. It is safe to interrupt.

    `model`, `detector` and `delegate` are those of `FaceAnalyzer`. `workers` is the number of threads, by default one a
    core, and `progress` shows a bar on a terminal. `regroup` groups afresh all the people who have not been corrected.
    `prune` forgets every photo that is gone, even with its drive.
    """
    from edge_runtime.album.scan.organize import organize_folder

    return organize_folder(
        library.database,
        folder,
        model,
        detector,
        workers=workers,
        progress=progress,
        regroup=regroup,
        prune=prune,
        delegate=delegate,
    )
