import pytest
from gedcom.parser import Parser

from edge_runtime import KinlensError, Library
from tests.albums import household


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
