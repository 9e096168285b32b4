import pytest
from PIL import ImageOps

from edge_runtime import Library, organize
from tests.helpers import collage, example


def test_who_is_in_a_photo_from_elsewhere(album, tmp_path):
    (album / "collins.jpg").unlink()
    ImageOps.mirror(collage((700, 360), ("obama-portrait", 300, (10, 30)), ("collins", 300, (360, 30)))).save(
        photo := tmp_path / "new.png"
    )
    with Library(tmp_path / "library.db") as library:
        organize(album, library)
        library.name(library.people()[0].id, "Barack")
        assert [face.name for face in library.who(photo)] == [None, "Barack"]
        assert library.year_of(library.who(photo)).year == pytest.approx(2012, abs=8)
        assert library.who(album / "obama-congress.jpg") == library.faces("Barack")[1:2]
        example("hopper").crop((0, 0, 60, 60)).save(photo)
        assert (library.who(photo), len(library.faces())) == ([], 5)
