"""Kinship from arrays and records, with no database."""

from dataclasses import fields

import numpy as np
import pytest

from edge_runtime.album.family.components import connected_families
from edge_runtime.album.family.evidence import Evidence
from edge_runtime.album.family.pairs import PairFeatures
from edge_runtime.album.family.suggestions import suggest_links
from edge_runtime.album.records import Link, Member, Relation
from edge_runtime.album.store.records import KinshipFaces
from edge_runtime.inference.calibration import TreeWeights
from edge_runtime.inference.manifest import ModelSpec
from tests.helpers import ROOT

CALIBRATION = ModelSpec.load(ROOT / "tests/released/default.tflite").calibration
MUM, DAD, GIRL = range(3)
BORN = np.array([1981, 1979, 2008])
YEARS = np.arange(2014.5, 2020)


def household(likeness=0.3, dated=True, born=(None, None, None)):
    """A couple and a girl who resembles each by this cosine, together in one photo a year."""
    looks = np.array([[1, 0, 0], [0, 1, 0], [likeness, likeness, (1 - 2 * likeness**2) ** 0.5]])
    owners = np.repeat([MUM, DAD, GIRL], len(YEARS))
    years = np.tile(YEARS, 3)
    faces = KinshipFaces(
        owners=owners,
        photos=years.astype(int),
        vectors=looks[owners],
        qualities=np.ones(len(owners)),
        ages=years - BORN[owners],
        range_widths=np.full(len(owners), 6.0),
        years=years if dated else years * np.nan,
    )
    return PairFeatures.of(faces, born, np.array([0.0, 1, 0]), CALIBRATION.same_photo_bias)


def suggested(pairs, *relations):
    links = suggest_links(Evidence(pairs, CALIBRATION, relations), CALIBRATION.tree_weights, min_chance=0.5)
    return {(link.first, link.kind, link.second) for link in links}


@pytest.mark.parametrize("dated", [True, False])
def test_a_gap_comes_from_dates_or_from_shared_photos(dated):
    pairs = household(dated=dated)
    assert pairs.gaps[:, GIRL] == pytest.approx([27, 29, 0])
    assert (pairs.shared_photos == len(YEARS)).all()


def test_a_given_birth_replaces_the_estimate():
    assert household(born=(1970.0, None, None)).gaps[MUM, GIRL] == pytest.approx(38)


def test_each_piece_of_evidence_has_a_weight_of_its_name():
    names = [name for name, _ in Evidence(household(), CALIBRATION).for_parents()]
    assert sorted(names) == sorted(weight.name for weight in fields(TreeWeights))


def test_company_makes_parents_only_with_a_likeness():
    assert suggested(household()) == {(MUM, "parent", GIRL), (DAD, "parent", GIRL), (MUM, "partner", DAD)}
    assert suggested(household(likeness=-0.1)) == {(MUM, "partner", DAD)}


@pytest.mark.parametrize("kind", [None, "parent", "step-parent"])
def test_a_pair_that_the_user_has_decided_is_not_suggested(kind):
    assert suggested(household(), Relation(DAD, kind, GIRL)) == {(MUM, "parent", GIRL), (MUM, "partner", DAD)}


def test_no_parent_is_suggested_who_would_be_their_own_ancestor():
    unpictured = 3
    descent = Relation(GIRL, "parent", unpictured), Relation(unpictured, "parent", MUM)
    assert suggested(household(), *descent) == {(DAD, "parent", GIRL)}


def test_families_are_the_connected_people_and_the_largest_comes_first():
    members = {id: Member(id, None, None, None, None, None) for id in range(1, 8)}
    links = [Link(6, "parent", 5), Link(2, "partner", 1), Link(3, "parent", 4), Link(4, "sibling", 5)]
    found = [(each.id, [m.id for m in each.members], len(each.links)) for each in connected_families(members, links)]
    assert found == [(3, [3, 4, 5, 6], 3), (1, [1, 2], 1)]
