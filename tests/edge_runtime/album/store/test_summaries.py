def test_a_wrong_date_does_not_move_the_birth_year(made):
    look = made.look()
    for year, age in ((2000.5, 20), (2010.5, 30), (2024, 5), (None, 60)):
        made.photo(year, ann=made.face(look, age, clarity=0.95))
    made.group()
    assert made.library.people()[0].birth_year in range(1978, 1983)


def test_a_baby_photo_outweighs_vague_ones(made):
    look = made.look()
    for year, age in ((1990.5, 1), (2020.5, 37), (2021.5, 39)):
        made.photo(year, ann=made.face(look, age, clarity=0.95))
    made.group()
    assert made.library.people()[0].birth_year in (1988, 1989)


def test_gender_follows_the_clear_faces_and_no_date_gives_no_birth_year(made):
    look = made.look()
    for maleness, quality in ((0.1, 0.8), (0.8, 0.2), (0.8, 0.2)):
        made.photo(ann=made.face(look, maleness=maleness, quality=quality))
    made.group()
    (person,) = made.library.people()
    assert (person.gender, person.birth_year, person.photos, person.best_face) == ("female", None, 3, 1)
