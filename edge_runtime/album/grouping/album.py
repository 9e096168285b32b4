"""Prepare an album for clustering: one group for each person, and one for each face that has none."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from edge_runtime.album.grouping.baseline import Baseline
from edge_runtime.album.grouping.clustering import Linker
from edge_runtime.album.grouping.dates import judge_dates
from edge_runtime.album.grouping.groups import Groups
from edge_runtime.album.store.records import GroupingFace, PersonRow, Refusal
from edge_runtime.arrays import Floats, Indices
from edge_runtime.faces.births import face_births, person_birth
from edge_runtime.photo.dates import fractional_year

SURE_MATCH_MARGIN = 0.15  # This far above the threshold, a cosine shows one person whatever the dates say.
MOMENTS_A_SECOND = 5  # A video is cut into moments, and two faces of one moment are two people.
LONE_FACE_KEY = 2**40  # Above any person's id, so that lone faces sort after people.


@dataclass(frozen=True)
class Album:
    """Holds the faces of one model as groups. People come first, by id; lone faces follow in their own order."""

    faces: Sequence[GroupingFace]
    group_of_face: Indices
    person_of_group: Indices  # It is 0 for a lone face.
    linker: Linker
    baseline: Baseline


def build_album(
    faces: Sequence[GroupingFace],
    identities: Floats,
    people: Mapping[int, PersonRow],
    refusals: Iterable[Refusal],
    threshold: float,
) -> Album:
    """Gather faces into the groups that their people already make.

    `identities` has shape (faces, channels), and loses the album's baseline in place. `threshold` is the model's
    `grouping_threshold`.
    """
    qualities = np.array([face.quality for face in faces], float)
    ages = np.array([face.age for face in faces], float)
    years = np.array([face.year for face in faces], float)
    births = face_births(years, ages, np.array([face.range_width for face in faces], float))
    baseline = Baseline(identities, ages, threshold)
    baseline.remove(identities, ages)
    wrong_date_share = judge_dates(identities, births, threshold + SURE_MATCH_MARGIN)

    keys = np.array([face.person or LONE_FACE_KEY + face.id for face in faces], np.int64)
    group_keys, first_faces, group_of_face = np.unique(keys, return_index=True, return_inverse=True)
    person_of_group = np.where(group_keys < LONE_FACE_KEY, group_keys, 0)
    cannot_link = _cannot_link_keys(faces, refusals, group_of_face, person_of_group)
    groups = Groups.of_faces(identities[first_faces], qualities[first_faces], births[first_faces], cannot_link)

    # So far each group holds only its first face. A person's group now takes in the rest.
    faces_by_group = np.argsort(group_of_face, kind="stable")
    bounds = np.r_[0, np.cumsum(np.bincount(group_of_face))]
    for group in np.flatnonzero(person_of_group).tolist():
        person = people[int(person_of_group[group])]
        own = faces_by_group[bounds[group] : bounds[group + 1]]
        groups.corrected[group] = person.kept
        if len(own) > 1:
            shares = (qualities[own] / qualities[own].sum()).astype(np.float32)
            groups.means[group] = shares @ identities[own].astype(np.float32)
            groups.weights[group] = qualities[own].sum()
            groups.sizes[group] = len(own)
        if person.born:
            groups.born[group] = fractional_year(person.born)
        if len(own) > 1 or person.born:
            groups.births[group] = person_birth(groups.born[group] if person.born else None, births[own])
    return Album(faces, group_of_face, person_of_group, Linker(groups, threshold, wrong_date_share), baseline)


def _cannot_link_keys(
    faces: Sequence[GroupingFace], refusals: Iterable[Refusal], group_of_face: Indices, person_of_group: Indices
) -> list[set[Hashable]]:
    """Give each group the keys that keep it from others.

    No one is twice in a photo, or at one moment of a video; and a refused face stays away from that person.
    """
    group_of_person = {person: group for group, person in enumerate(person_of_group.tolist()) if person}
    refused_people = defaultdict(list)
    for refusal in refusals:
        refused_people[refusal.face].append(refusal.person)

    keys: list[set[Hashable]] = [set() for _ in person_of_group]
    for face, group in zip(faces, group_of_face.tolist(), strict=True):
        if face.first_seen is None or face.last_seen is None:
            keys[group].add(face.photo)
        else:
            moments = range(int(face.first_seen * MOMENTS_A_SECOND), int(face.last_seen * MOMENTS_A_SECOND) + 1)
            keys[group].update((face.photo, moment) for moment in moments)
        for person in refused_people.get(face.id, ()):
            for holder in {group, group_of_person.get(person, group)}:
                keys[holder].add(("refused", face.id, person))
    return keys
