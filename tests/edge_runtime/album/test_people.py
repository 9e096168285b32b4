from edge_runtime.album.people import summarise


def face(taken, age, spread=4, maleness=0.9, quality=0.8):
    ages = {"age": age, "age_low": age - spread, "age_high": age + spread}
    return {
        "person": 1,
        "name": None,
        "path": f"{age}",
        "taken": taken,
        "maleness": maleness,
        "quality": quality,
    } | ages


def test_a_wrong_date_does_not_move_the_birth_year():
    assert summarise([face("2000", 20), face("2010-06", 30), face("2024-01-05", 5), face(None, 60)]).birth_year == 1980


def test_a_baby_photo_outweighs_vague_ones():
    assert (
        summarise([face("1990", 1, spread=1), face("2020", 37, spread=7), face("2021", 39, spread=7)]).birth_year
        == 1989
    )


def test_gender_follows_the_clear_faces_and_no_date_gives_no_birth_year():
    person = summarise(
        [face(None, 20, maleness=0.1), *(face(None, age, maleness=0.8, quality=0.2) for age in (21, 22))]
    )
    assert (person.gender, person.birth_year, person.ages, person.photos) == ("female", None, (20, 22), 3)
