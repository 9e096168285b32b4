"""Cluster an album's new faces, and decide which person each cluster is."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from edge_runtime.album.grouping.album import Album
from edge_runtime.album.store.records import GroupingFace
from edge_runtime.arrays import Indices

MIN_QUALITY = 0.1  # A face below this may join a person, but does not make one.
# Someone who is only ever in the background becomes a person when seen on this many days, or in this many photos.
REGULAR_DAYS = 2
REGULAR_PHOTOS = 6


@dataclass(frozen=True)
class Assignment:
    """Gives a cluster of faces to a person."""

    group: int  # The cluster's row in the album's groups.
    person: int | None  # It is None for someone new.
    faces: list[int]  # The ids of those of its faces that have no person yet.
    absorbed: list[int]  # Other people in the cluster, who become this person.


def link_new_faces(album: Album) -> tuple[Indices, dict[int, list[GroupingFace]]]:
    """Merge the groups that hold an ungrouped face with any others.

    Return the row that each group is now part of, and the faces of each cluster that holds an ungrouped one.
    """
    is_new = np.array([not face.grouped for face in album.faces], bool)
    new_groups = np.unique(album.group_of_face[is_new])
    merged_into = album.linker.link(new_groups)
    cluster_of_face = merged_into[album.group_of_face]
    clusters = defaultdict(list)
    for index in np.flatnonzero(np.isin(cluster_of_face, merged_into[new_groups])).tolist():
        clusters[int(cluster_of_face[index])].append(album.faces[index])
    return merged_into, clusters


def assign_clusters(
    clusters: Mapping[int, Sequence[GroupingFace]], corrected: Collection[int], former: Mapping[int, int]
) -> list[Assignment]:
    """Choose a person for each cluster that is someone. The rest stay unsorted.

    A cluster goes to the `corrected` person in it, or else to the one with the most faces there. When an album is
    grouped anew, `former` has the person that each face had, and the largest clusters take those ids back first.
    """
    free_ids = set(former.values())
    groups = sorted(clusters, key=lambda group: -len(clusters[group])) if former else list(clusters)
    assignments = []
    for group in groups:
        faces = clusters[group]
        unowned = [face.id for face in faces if not face.person]
        counts = Counter(face.person for face in faces if face.person)
        if counts:
            person, *absorbed = sorted(counts, key=lambda each: (each not in corrected, -counts[each], each))
            assignments.append(Assignment(group, person, unowned, absorbed))
        elif _is_someone(faces):
            former_ids = Counter(former[face.id] for face in faces if former.get(face.id) in free_ids)
            reused = max(former_ids, key=former_ids.__getitem__, default=None)
            if reused:
                free_ids.remove(reused)
            assignments.append(Assignment(group, reused, unowned, absorbed=[]))
    return assignments


def _is_someone(faces: Sequence[GroupingFace]) -> bool:
    """Tell whether a cluster deserves a person: it has a clear face in the foreground, or keeps turning up."""
    clear = [face for face in faces if face.quality >= MIN_QUALITY]
    # A photo without a date counts as a day of its own.
    day_of_photo = {face.content: face.taken[:10] if face.taken else face.content for face in clear}
    is_regular = len(day_of_photo) >= REGULAR_PHOTOS or len(set(day_of_photo.values())) >= REGULAR_DAYS
    return is_regular or any(face.prominent for face in clear)
