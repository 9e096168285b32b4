import shutil
from collections import Counter
from contextlib import suppress

import pytest
from gedcom.parser import Parser
from hypothesis import given, settings
from hypothesis import strategies as st

from edge_runtime import KinlensError, Library, LibraryError, organize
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


def test_an_independent_parser_reads_the_export(made, tmp_path):
    household(made, "lee")
    made.group()
    library, (mum, dad, girl, boy) = made.library, (made.id(f"lee {who}") for who in ("mum", "dad", "girl", "boy"))
    library.edit(girl, "Zoë Ann Lee", "2008-03-04")
    library.name(dad, "@I1@ A/B 0 TRLR")
    library.name(mum, "Mum")
    for relation in (
        (mum, "parent", girl),
        (dad, "parent", girl),
        (mum, "adoptive-parent", boy),
        (mum, "partner", dad),
    ):
        library.relate(*relation)
    file = tmp_path / "family.ged"
    assert library.export_gedcom(file).written == 4
    (parser := Parser()).parse_file(file)
    people = parser.get_element_dictionary()
    child = people[f"@I{girl}@"]
    assert (child.get_name(), child.get_birth_data()[0], child.get_gender()) == (("Zoë Ann", "Lee"), "4 MAR 2008", "F")
    assert [each.get_pointer() for each in parser.get_parents(child)] == [f"@I{dad}@", f"@I{mum}@"]

    def tree(library):
        (family,) = library.families(2)
        titles = {member.id: member.title for member in family.members}
        return {(link.kind, *sorted((titles[link.first], titles[link.second]))) for link in family.links}

    with Library(tmp_path / "other.db") as other:
        other.import_gedcom(file)
        assert tree(other) == tree(library)


SAVED = """0 HEAD
1 CHAR UTF-8
0 @I1@ INDI
1 NAME José Luis /Núñez/
1 SEX M
1 BIRT
2 DATE 3 FEB 1979
0 @I2@ INDI
1 NAME José /Núñez/
1 BIRT
2 DATE ABT 1950
0 @I3@ INDI
1 NAME Eva /Núñez/
1 BIRT
2 DATE MAR 2008
0 @F1@ FAM
1 HUSB @I1@
1 CHIL @I3@
2 _FREL Step
0 @F2@ FAM
1 HUSB @I2@
1 CHIL @I1@
0 TRLR
"""


@pytest.mark.parametrize(
    "content",
    [
        SAVED.encode(),
        SAVED.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        SAVED.replace("\n", "\r").replace("FEB", "Feb").encode(),
        SAVED.replace("UTF-8", "ANSI").encode("cp1252"),
        SAVED.replace("UTF-8", "UNICODE").encode("utf-16"),
        SAVED.replace("UTF-8", "ANSEL").encode().replace("é".encode(), b"\xe2e").replace("úñ".encode(), b"\xe2u\xe4n"),
    ],
    ids=["plain", "windows", "old mac", "ansi", "utf-16", "ansel"],
)
def test_gedcom_as_programs_save_it(made, tmp_path, content):
    household(made, "lee")
    made.group()
    library, dad = made.library, made.id("lee dad")
    library.name(dad, "josé núñez")
    (file := tmp_path / "tree.ged").write_bytes(content)
    assert [tuple(vars(library.import_gedcom(file)).values()) for _ in range(2)] == [(1, 2, 2), (3, 0, 0)]
    library.name(made.id("lee girl"), "Eva Núñez")
    assert (library.person(dad).born, library.person("Eva Núñez").born) == ("1979-02-03", "2008-03")
    (family,) = library.families(2)
    assert [(link.kind, dad == link.first) for link in family.links] == [("step-parent", True), ("parent", False)]


def test_a_file_that_is_no_gedcom_changes_nothing(made, tmp_path):
    (file := tmp_path / "tree.ged").write_text("Name,Born\nAnn,1990\n")
    with pytest.raises(KinlensError, match="not a GEDCOM"):
        made.library.import_gedcom(file)
    assert made.library.members() == {}


@needs_shared
def test_a_crew_in_one_photo_is_no_family(tmp_path):
    (tmp_path / "photos").mkdir()
    for photo in (SHARED / "groups").glob("*"):
        if photo.name.startswith(("nasa", "solvay")):
            shutil.copy(photo, tmp_path / "photos")
    with Library(tmp_path / "library.db") as library:
        organize(tmp_path / "photos", library)
        assert (len(library.faces()), library.families()) == (39, [])
