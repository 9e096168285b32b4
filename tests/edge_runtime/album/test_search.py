import pytest


@pytest.fixture
def library(made):
    ann, bob = made.look(), made.look()
    for age in range(10):
        company = {"bob": made.face(bob, 30 + age)} if age % 2 else {}
        made.photo(2000.6 + age, ann=made.face(ann, age + 0.5), **company)
    made.photo(ann=made.face(ann, 9.5), bob=made.face(bob, 39))
    made.group()
    made.library.edit(made.id("ann"), "Ann", "2000-02-01")
    made.library.name(made.id("bob"), "Bob")
    return made.library


def test_photos_of_one_person_with_another_and_by_age(library):
    assert [int(face.age) for face in library.find("ann", ages=(3, 5))] == [3, 4, 5]
    assert [face.taken[:4] for face in library.find("Ann", "Bob", ages=(3, 5))] == ["2003", "2005"]
    assert len(library.find("Bob", "Ann")) == 6


def test_the_year_of_an_undated_photo(library):
    undated = [face for face in library.faces() if not face.taken]
    guess = library.year_of(undated)
    assert guess.range[0] <= 2009 <= guess.range[1] <= guess.range[0] + 7
    assert library.year_of([]) is None
