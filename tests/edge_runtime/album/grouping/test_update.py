"""The ways in which users of photo tools report that grouping goes wrong."""

import numpy as np
import pytest

from edge_runtime import Library
from tests.albums import MadeAlbum
from training.metrics import bcubed


def grow(made, who, born, years=19, each=3, like=None, dates=lambda year: year):
    """A face changes fastest at first, until the baby's is nothing like the adult's."""
    look = made.look() if like is None else like
    for age in range(years):
        look = made.look(look, 1 - 0.2 / (1 + age) ** 0.4)
        for _ in range(each):
            made.photo(dates(born + age + 0.5), **{who: made.face(look, age + 0.5)})


def test_a_child_from_birth_to_eighteen_is_one_person(made):
    grow(made, "ann", 2000)
    grow(made, "bob", 2003)
    assert made.group() == [{"ann": 57}, {"bob": 57}]


def test_and_so_when_the_photos_come_year_by_year(made):
    look = made.look()
    for age in range(19):
        look = made.look(look, 1 - 0.2 / (1 + age) ** 0.4)
        for _ in range(3):
            made.photo(2000.5 + age, ann=made.face(look, age + 0.5))
        made.group()
    assert (made.found(), made.id("ann")) == ([{"ann": 57}], 1)


@pytest.mark.parametrize(("dated", "people"), [(True, 2), (False, 1)])
def test_siblings_who_looked_alike_at_one_age_are_two(made, dated, people):
    elder = made.look()
    for who, look, born in (("ann", elder, 2000), ("bea", made.look(elder, 0.55), 2007)):
        for age in (3, 3.5, 4, 4.5, 5, 5.5):
            made.photo(born + age if dated else None, **{who: made.face(look, age)})
    assert len(made.group()) == people


def test_babies_do_not_fall_into_one_person(made):
    babyish = made.look()
    for number in range(8):
        look = made.look(babyish, 0.62)
        for month in range(4):
            made.photo(1980 + 5 * number + month / 12, **{f"baby{number}": made.face(look, 0.5)})
    assert made.group() == [{f"baby{number}": 4} for number in range(8)]


def test_nor_do_people_in_prints_that_all_look_alike(made):
    faded = made.look()
    for number in range(60):
        look = made.look(faded, 0.6)
        for _ in range(5):
            made.photo(**{f"person{number}": made.face(look)})
    assert len(made.group()) == 60


def test_blurred_faces_do_not_bridge_two_people(made):
    ann, bob = made.look(), made.look()
    for step in range(6):
        made.photo(ann=made.face(ann))
        made.photo(bob=made.face(bob))
        made.photo(blur=made.face((ann * (1 + step) + bob * (6 - step)) / 5, quality=0.08))
    assert [counts.keys() - {"blur"} for counts in made.group()] == [{"ann"}, {"bob"}]


def test_a_stranger_in_the_background_is_no_one_until_seen_again(made):
    ann, stranger = made.look(), made.look()
    for _ in range(3):
        made.photo(2020.5, ann=made.face(ann), stranger=made.face(stranger, size=60))
    assert (made.group(), len(made.library.faces())) == ([{"ann": 3}], 6)
    made.photo(2021.5, ann=made.face(ann), stranger=made.face(stranger, size=60))
    assert made.group() == [{"ann": 4}, {"stranger": 4}]


@pytest.mark.parametrize(
    "dates",
    [
        lambda year, rng: rng.uniform(1970, 2025),
        lambda year, rng: rng.uniform(1970, 2025) if rng.random() < 0.2 else year,
        lambda year, rng: None if rng.random() < 0.5 else year,
        lambda year, rng: 2024.2,
        lambda year, rng: 2024.2 if year < 2000 else year,
    ],
    ids=["all wrong", "some wrong", "half missing", "all scanned", "old ones scanned"],
)
def test_bad_dates_are_no_worse_than_none(tmp_path, dates):
    scores, rng = [], np.random.default_rng(0)
    for name, dating in (("none", lambda year: None), ("bad", lambda year: dates(year, rng))):
        with Library(tmp_path / name) as library:
            made = MadeAlbum(library)
            for number in range(6):
                grow(made, f"child{number}", 1985 + 3 * number, each=2, dates=dating)
            made.group()
            scores.append(bcubed(*zip(*((face.person, who) for who, face in made.faces()), strict=True)))
    assert scores[1] >= scores[0]


def test_no_one_is_in_a_photo_from_before_their_birth(made):
    look = made.look()
    for year in (2012, 2013, 2014):
        made.photo(year + 0.5, ann=made.face(look, year - 2010, clarity=0.95))
    made.photo(1982.5, mother=made.face(look, 2, clarity=0.95))
    assert len(made.group()) == 1
    made.library.edit(made.id("ann"), born="2010-06")
    for year in (1983.5, 2015.5):
        made.photo(year, **{"ann" if year > 2000 else "mother": made.face(look, 4, clarity=0.95)})
    assert made.group() == [{"ann": 4}, {"mother": 2}]
    assert [round(face.age) for face in made.faces("ann")] == [2, 3, 4, 5]


def test_regrouping_keeps_ids(made):
    looks = {who: made.look() for who in ("ann", "bob", "cy")}
    for count, (who, look) in enumerate(looks.items(), 2):
        for _ in range(count):
            made.photo(**{who: made.face(look)})
    made.group()
    before = made.library.people()
    made.group(anew=True)
    assert made.library.people() == before
