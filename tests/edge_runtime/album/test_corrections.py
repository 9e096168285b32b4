import os
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge_runtime import Library, LibraryError, organize
from tests.albums import MadeAlbum
from tests.helpers import example


def family(made):
    """Ann is in two looks that are almost alike enough, and Bob in one."""
    young, bob = made.look(), made.look()
    looks = {"young": young, "old": made.look(young, 0.44), "bob": bob}
    for _ in range(4):
        for who, look in looks.items():
            made.photo(**{who: made.face(look)})
    made.group()
    return looks


def test_a_merge_lasts_and_the_old_id_still_finds_them(made):
    looks, library = family(made), made.library
    young, old = made.id("young"), made.id("old")
    library.edit(young, born="1990")
    library.name(old, "Ann")
    assert library.merge(young, old) == old
    made.photo(young=made.face(looks["young"]))
    assert made.group(anew=True) == [{"bob": 4}, {"old": 4, "young": 5}]
    assert (library.person(young).name, library.person(young).born) == ("Ann", "1990")


def test_a_split_and_a_refusal_last(made):
    looks, library = family(made), made.library
    first, second, third, _ = made.faces("bob")
    twin = library.split([first.id], "Twin")
    library.detach([second.id])
    library.move([third.id], made.id("old"))
    made.photo(bob=made.face(looks["bob"]))
    made.group(anew=True)
    people = [face.person for face in made.faces("bob")]
    assert (people[0], people[2], people[3]) == (twin, made.id("old"), first.person)
    assert people[1] != first.person


def test_a_face_whose_rejection_is_undone_is_grouped_again(made):
    made.photo(ann=made.face(made.look()))
    made.library.reject([1])
    assert made.group() == []
    made.library.undo()
    assert made.group() == [{"ann": 1}]


def test_the_review_asks_once(made):
    family(made)
    library, pair = made.library, {made.id("young"), made.id("old")}
    (question,) = library.questions()
    assert ({question.first.id, question.second.id}, 0 < question.chance < 0.5) == (pair, True)
    for answer in (library.differ, library.merge):
        answer(*pair)
        assert library.questions() == []
        library.undo()
        assert library.questions() == [question]


@pytest.mark.parametrize("born", ["21.6.1987", "1987-13", "1987-02-30", "2999", "87", "soon"])
def test_a_birth_date_is_never_guessed(made, born):
    family(made)
    with pytest.raises(LibraryError, match="not a birth date"):
        made.library.edit(1, born=born)


person, faces = st.integers(1, 4), st.lists(st.integers(1, 13), min_size=1, max_size=3)
CORRECTIONS = st.one_of(
    st.tuples(st.just("name"), person, st.sampled_from(["Ann", "Bob"])),
    st.tuples(st.just("edit"), person, st.none(), st.sampled_from(["1990/6/1", ""]), st.sampled_from(["Female", ""])),
    st.tuples(st.sampled_from(["merge", "differ"]), person, person),
    st.tuples(st.just("hide"), person),
    st.tuples(st.just("move"), faces, person),
    st.tuples(st.sampled_from(["split", "detach", "reject"]), faces),
)


@settings(max_examples=25)
@given(st.lists(CORRECTIONS, max_size=8))
def test_any_corrections_can_be_undone_and_a_refused_one_changes_nothing(tmp_path_factory, corrections):
    with Library(tmp_path_factory.mktemp("undo") / "library.db") as library:
        family(MadeAlbum(library))

        def state():
            return library.faces(), library.people(), library.people(hidden=True), library.questions()

        states = [state()]
        for name, *values in corrections:
            try:
                getattr(library, name)(*values)
                states.append(state())
            except LibraryError:
                assert state() == states[-1]
        for before in reversed(states[:-1]):
            library.undo()
            assert state() == before
        with pytest.raises(LibraryError, match="no correction"):
            library.undo()


@pytest.fixture
def corrected(album, tmp_path):
    with Library(tmp_path / "library.db") as library:
        organize(album, library)
        face = {Path(each.photo).stem: each for each in library.faces()}
        library.edit(face["obama-portrait"].person, "Barack", "1961-08-04", "female")
        library.split([face["obama-congress"].id], "Double")
        library.move([face["biden"].id], "Barack")
        library.reject([face["collins"].id])
        library.name(face["hopper"].person, "Amazing Grace")
        library.forget("Amazing Grace")
        yield library


def rename_all(album):
    (album / "new").mkdir()
    for photo in album.glob("*.jpg"):
        photo.rename(album / "new" / photo.name.upper())


def swap_all(album):
    photos = sorted(album.iterdir())
    contents = [photo.read_bytes() for photo in photos]
    for photo, content in zip(photos, contents[1:] + contents[:1], strict=True):
        photo.write_bytes(content)


def edit_all(album):
    for photo in album.iterdir():
        (image := example(photo.stem)).resize((image.width * 3 // 4, image.height * 3 // 4)).save(photo, quality=90)


@pytest.mark.parametrize(
    ("change", "options"),
    [
        *((change, {}) for change in (rename_all, swap_all, edit_all)),
        *((None, options) for options in ({"regroup": True}, {"detector": "full"}, {"model": "fast"})),
    ],
)
def test_corrections_outlast(corrected, album, change, options):
    def state():
        return sorted((face.person, face.name, face.gender) for face in corrected.faces())

    before, ids = state(), {face.id for face in corrected.faces()}
    assert [name for _, name, _ in before] == ["Barack"] * 3 + ["Double"]
    if change:
        change(album)
    organize(album, corrected, **options)
    assert state() == before
    assert change is swap_all or {face.id for face in corrected.faces()} == ids


def test_copies_share_corrections_both_ways(corrected, album):
    shutil.copytree(album, album.parent / "copy")
    organize(album.parent / "copy", corrected)
    assert [(person.name, person.photos) for person in corrected.people()] == [("Barack", 6), ("Double", 2)]
    corrected.move([corrected.faces("Double")[0].id], "Barack")
    assert [(person.name, person.photos) for person in corrected.people()] == [("Barack", 8)]


def test_a_new_model_needs_no_photos(corrected, album, tmp_path):
    before = [(face.id, face.name) for face in corrected.faces()]
    shutil.rmtree(album)
    (tmp_path / "other").mkdir()
    organize(tmp_path / "other", corrected, model="fast")
    assert [(face.id, face.name) for face in corrected.faces()] == before
    models = corrected.database.run("SELECT model FROM faces WHERE state IS NULL")
    assert {model.split("-")[0] for (model,) in models} == {"fast"}


def test_forgetting_leaves_no_trace_in_the_file(corrected):
    (row,) = corrected.database.run(
        "SELECT identity, jpeg FROM faces JOIN crops ON face = id WHERE person = ?", corrected.id_of("Double")
    )
    corrected.forget("Double")
    stored = b"".join(file.read_bytes() for file in corrected.path.parent.glob("library.db*") if os.path.getsize(file))
    assert [trace in stored for trace in (b"Double", b"Grace", row[0][:64], row[1][900:964], b"Barack")] == [
        0,
        0,
        0,
        0,
        1,
    ]
