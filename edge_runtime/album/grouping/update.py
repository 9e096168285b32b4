"""Group a library's new faces: read them from the store, cluster them, and write the people back."""

from collections.abc import Mapping

import numpy as np

from edge_runtime.album.grouping.album import Album, build_album
from edge_runtime.album.grouping.assigning import assign_clusters, link_new_faces
from edge_runtime.album.grouping.review import near_misses
from edge_runtime.album.store import assignments, doubts, embeddings, people
from edge_runtime.album.store.database import Database
from edge_runtime.album.store.summaries import refresh_summaries
from edge_runtime.inference.manifest import ModelSpec


def load_album(database: Database, model: ModelSpec) -> Album:
    """Read a model's faces as groups."""
    faces, identities = embeddings.for_grouping(database, model.id, model.outputs["identity"])
    return build_album(
        faces,
        identities,
        people.all_rows(database),
        assignments.refusals(database),
        model.calibration.grouping_threshold,
    )


def group_faces(database: Database, model: ModelSpec, anew: bool = False) -> None:
    """Give each ungrouped face to a person, or to no one, in one transaction.

    With `anew`, the people whom no correction has touched are first taken apart.
    """
    with database.transaction():
        former = assignments.release_uncorrected(database, model.id) if anew else {}
        while assignments.has_ungrouped(database, model.id):  # A round may release faces, for the next to group.
            _group_once(database, model, former)
            former = {}
        refresh_summaries(database)


def _group_once(database: Database, model: ModelSpec, former: Mapping[int, int]) -> None:
    album = load_album(database, model)
    merged_into, clusters = link_new_faces(album)
    assignments.mark_grouped(database, model.id)

    is_alive = merged_into == np.arange(len(merged_into))
    person_of_group = np.where(is_alive, album.person_of_group, 0)
    for assignment in assign_clusters(clusters, people.corrected_rows(database), former):
        person = assignment.person or people.add(database)
        person_of_group[assignment.group] = person
        for other in assignment.absorbed:
            assignments.absorb(database, person, other)
        assignments.assign(database, assignment.faces, person)
        # Faces from before the birth can come in with a group. When they come alone, they are refused.
        assignments.release(database, assignments.faces_before_birth(database, person))

    changed = np.array([group for group in clusters if person_of_group[group]], int)
    doubts.replace(database, person_of_group[changed].tolist(), near_misses(album.linker, person_of_group, changed))
