"""Answer questions about the kinship of a library's people. Resemblance only suggests; what the user confirms stays.

Each `model` is the one that described the library's faces.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from edge_runtime.album.family.components import connected_families
from edge_runtime.album.family.evidence import Evidence
from edge_runtime.album.family.pairs import PairFeatures, resemblance_of
from edge_runtime.album.family.suggestions import suggest_links
from edge_runtime.album.records import Family, Link, Member, Relation, Who
from edge_runtime.album.store import embeddings, people, relations
from edge_runtime.album.store.database import Database
from edge_runtime.album.store.records import KinshipFaces
from edge_runtime.arrays import sigmoid
from edge_runtime.errors import LibraryError
from edge_runtime.faces.face import Face
from edge_runtime.inference.manifest import ModelSpec
from edge_runtime.photo.dates import fractional_year

MAX_COMPARED_FACES = 300  # Of one person. More would hardly move their mean.
MAX_WEIGHED_PEOPLE = 2000  # Those in the most photos are weighed against each other. It bounds the square matrices.
OUTSIDE_PHOTO = -1  # The photo of faces that are not in the library.


def relations_among(database: Database, members: Mapping[int, Member]) -> list[Relation]:
    """Return the user's last word on each pair of these members."""
    return [relation for relation in relations.latest(database) if relation.pair <= members.keys()]


def families(database: Database, model: ModelSpec | None, min_chance: float) -> list[Family]:
    """Return the families, the largest first. Without a model, they have only the confirmed links."""
    members = people.members(database)
    said = relations_among(database, members)
    links = [Link(first, kind, second, confirmed=True) for first, kind, second in said if kind]
    if model:
        links += _suggested_links(database, model, said, min_chance)
    return connected_families(members, links)


def faces_to_compare(database: Database, model: ModelSpec, person: Who) -> list[Face]:
    """Return a person's clearest faces, as `faces.comparing` takes them."""
    return embeddings.clearest_faces(database, model.id, people.id_of(database, person), MAX_COMPARED_FACES)


def takes_after(database: Database, model: ModelSpec, child: Who, parents: Sequence[Who]) -> dict[int, float]:
    """Return how much a child resembles each of `parents`, or else each confirmed birth parent, by their ids."""
    child_id = people.pictured(database, child).id
    parent_ids = [people.pictured(database, parent).id for parent in parents]
    if not parents:
        said = relations.latest(database)
        parent_ids = [each.first for each in said if each.kind == "parent" and each.second == child_id]
    if not parent_ids or child_id in parent_ids:
        raise LibraryError(f"name the parents of {child}, or confirm them with `kinlens relate`")
    ids, faces = embeddings.for_kinship(database, model.id, [child_id, *parent_ids])
    resemblance = resemblance_of(faces, model.calibration.same_photo_bias)
    log_odds = resemblance.log_odds(model.calibration)[ids.index(child_id)]
    return {parent: float(sigmoid(log_odds[ids.index(parent)])) for parent in parent_ids if parent in ids}


def rank_families(
    database: Database, model: ModelSpec, subject: Who | Sequence[Face], families: Sequence[Family]
) -> list[tuple[Family, float]]:
    """Return each family with its likeness to a person or to some faces, the most alike first.

    A person's own photos are left out of their family's.
    """
    everyone = [member.id for family in families for member in family.members]
    if isinstance(subject, int | str):
        person = people.pictured(database, subject).id
        ids, faces = embeddings.for_kinship(database, model.id, [person, *everyone])
        subject_index = ids.index(person)
    else:
        ids, faces = embeddings.for_kinship(database, model.id, everyone)
        subject_index = len(ids)
        faces = _with_outsider(faces, subject, subject_index)

    index_of = {person: index for index, person in enumerate(ids) if index != subject_index}
    members = [[index_of[member.id] for member in family.members if member.id in index_of] for family in families]
    likeness = resemblance_of(faces, model.calibration.same_photo_bias).to_families(subject_index, members)
    return sorted(zip(families, likeness.tolist(), strict=True), key=lambda ranked: -ranked[1])


def _suggested_links(database: Database, model: ModelSpec, said: list[Relation], min_chance: float) -> list[Link]:
    pictured = {person.id: person for person in people.listed(database, limit=MAX_WEIGHED_PEOPLE)}
    if len(pictured) < 2:
        return []
    ids, faces = embeddings.for_kinship(database, model.id, pictured)
    calibration = model.calibration
    pairs = PairFeatures.of(
        faces,
        born=[fractional_year(date) if (date := pictured[person].born) else None for person in ids],
        maleness=np.array([pictured[person].gender == "male" for person in ids], float),
        same_photo_bias=calibration.same_photo_bias,
    )
    # The evidence knows people by index. Those who are in a relation but in no photo come last.
    ids += sorted({person for relation in said for person in relation.pair} - set(ids))
    index_of = {person: index for index, person in enumerate(ids)}
    indexed = [Relation(index_of[first], kind, index_of[second]) for first, kind, second in said]
    links = suggest_links(Evidence(pairs, calibration, indexed), calibration.tree_weights, min_chance)
    return [replace(link, first=ids[link.first], second=ids[link.second]) for link in links]


def _with_outsider(faces: KinshipFaces, outsider: Sequence[Face], owner: int) -> KinshipFaces:
    """Append the faces of someone who is not in the library."""
    count = len(outsider)
    return KinshipFaces(
        owners=np.r_[faces.owners, np.full(count, owner)],
        photos=np.r_[faces.photos, np.full(count, OUTSIDE_PHOTO)],
        vectors=np.concatenate([faces.vectors, [face.kinship for face in outsider]]),
        qualities=np.r_[faces.qualities, [face.quality for face in outsider]],
        ages=np.r_[faces.ages, [face.age for face in outsider]],
        range_widths=np.r_[faces.range_widths, [np.ptp(face.age_range) for face in outsider]],
        years=np.r_[faces.years, np.full(count, np.nan)],
    )
