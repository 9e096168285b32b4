import shutil
from collections import Counter
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge_runtime import Library, LibraryError, organize
from edge_runtime.album.family.constraints import check_descent
from edge_runtime.album.records import RELATION_KINDS
from tests.albums import MadeAlbum, household
from tests.helpers import SHARED, needs_shared


def links(made, **options):
    names = {face.person: who for who, face in made.faces()}
    families = made.library.families(**options)
    return [{(names[link.first], link.kind, names[link.second]) for link in family.links} for family in families]


def tree_of(name):
    parents = {
        (f"{name} {parent}", "parent", f"{name} {child}") for parent in ("mum", "dad") for child in ("girl", "boy")
    }
    return parents | {(f"{name} mum", "partner", f"{name} dad")}


@pytest.mark.parametrize("dated", [True, False])
def test_two_households_are_two_trees(made, dated):
    for name in ("lee", "roy"):
        household(made, name, dated)
    made.group()
    found = [
        {(*sorted((a, b), reverse=True), kind) if kind == "partner" else (a, b, kind) for a, kind, b in each}
        for each in links(made)
    ]
    assert sorted(found, key=min) == [{(a, b, kind) for a, kind, b in tree_of(name)} for name in ("lee", "roy")]
    assert all(link.reasons and not link.confirmed for family in made.library.families() for link in family.links)


def test_a_friend_who_is_no_likeness_is_no_parent(made):
    teacher, pupil = made.look(), made.look()
    for year in range(2010, 2018):
        made.photo(year, teacher=made.face(teacher, year - 1975), pupil=made.face(pupil, year - 2004))
    made.group()
    assert links(made) == []


def test_what_the_user_says_outranks_and_lasts(made):
    household(made, "lee")
    made.group()
    mum, dad, girl, boy = (made.id(f"lee {who}") for who in ("mum", "dad", "girl", "boy"))
    made.library.relate(dad, "step-parent", girl)
    made.library.relate(mum, None, boy)
    made.group(anew=True)
    (found,) = links(made)
    assert ("lee dad", "step-parent", "lee girl") in found
    assert not found & {("lee dad", "parent", "lee girl"), ("lee mum", "parent", "lee boy")}
    assert links(made, least=2) == [{("lee dad", "step-parent", "lee girl")}]


def test_a_confirmed_relation_sharpens_the_rest(made):
    household(made, "lee", likeness=0.15)
    made.group()

    def chance():
        wanted = made.id("lee dad"), "parent", made.id("lee boy")
        return next(
            e.chance for f in made.library.families(0.05) for e in f.links if (e.first, e.kind, e.second) == wanted
        )

    before = chance()
    made.library.relate(made.id("lee dad"), "parent", made.id("lee girl"))
    made.library.relate(made.id("lee girl"), "sibling", made.id("lee boy"))
    assert chance() > before


def test_an_impossible_tree_is_refused(made):
    household(made, "lee")
    made.group()
    library, (mum, dad, girl, boy) = made.library, (made.id(f"lee {who}") for who in ("mum", "dad", "girl", "boy"))
    for parent, child in ((mum, girl), (dad, girl), (girl, boy)):
        library.relate(parent, "parent", child)
    library.edit(mum, born="1980")
    for fault, correct, *values in (
        ("own ancestor", library.relate, boy, "adoptive-parent", mum),
        ("own ancestor", library.merge, boy, mum),
        ("three birth parents", library.relate, library.split([1]), "parent", girl),
        ("birth dates", library.edit, girl, None, "1985"),
        ("no relation", library.relate, mum, "aunt", boy),
    ):
        with pytest.raises(LibraryError, match=fault):
            correct(*values)


@settings(max_examples=15)
@given(st.lists(st.tuples(st.integers(1, 8), st.sampled_from([*RELATION_KINDS, None]), st.integers(1, 8)), max_size=8))
def test_the_tree_is_possible_whatever_was_said(tmp_path_factory, relations):
    with Library(tmp_path_factory.mktemp("tree") / "library.db") as library:
        for name in ("lee", "roy"):
            household(made := MadeAlbum(library, seed=len(name + str(relations))), name, years=3)
        made._filler.group()
        for relation in relations:
            with suppress(LibraryError):
                library.relate(*relation)
        found = [(link.first, link.kind, link.second) for family in library.families(0.05) for link in family.links]
        check_descent(found)
        assert max(Counter(child for _, kind, child in found if kind == "parent").values(), default=0) <= 2
        assert len({frozenset(link[::2]) for link in found}) == len(found)


def test_whom_a_child_takes_after_and_which_family_they_are_from(made):
    looks = household(made, "lee")
    household(made, "roy")
    cousin = made.look(looks["dad"], 0.25)
    for _ in range(4):
        made.photo(cousin=made.face(cousin, 8))
    made.group()
    library, (child, dad, mum) = made.library, map(made.id, ("cousin", "lee dad", "lee mum"))
    shares = library.takes_after(child, dad, mum)
    assert shares[dad] > 0.5 > shares[mum]
    assert library.child_of(made.id("lee boy"), dad, mum) > 0.9 > 0.5 > library.child_of(made.id("roy boy"), dad, mum)
    assert library.compare(made.id("lee girl"), dad).relation == "father, daughter"
    for subject in (child, [made.face(cousin)]):
        assert dad in [member.id for member in library.family_of(subject)[0][0].members]


@needs_shared
def test_a_crew_in_one_photo_is_no_family(tmp_path):
    (tmp_path / "photos").mkdir()
    for photo in (SHARED / "groups").glob("*"):
        if photo.name.startswith(("nasa", "solvay")):
            shutil.copy(photo, tmp_path / "photos")
    with Library(tmp_path / "library.db") as library:
        organize(tmp_path / "photos", library)
        assert (len(library.faces()), library.families()) == (39, [])
