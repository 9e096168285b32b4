import pytest

from edge_runtime.album.scan.regions import read_names
from edge_runtime.photo.photo import Photo
from tests.helpers import SHARED, needs_shared


@needs_shared
@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("title_caption/digikam.jpg", "Æske Øllegård"),
        ("demo/images/IMG_6253.jpg", "Alvin the Squirrel"),
        ("png_with_faces_and_dates.png", "raspberry"),
        ("sidecar/flatxmp.jpg", "Person2"),
        ("Chars.jpg", "abcdefghijklmnopqrstuvwxyz"),
    ],
)
def test_files_of_real_tools(file, name):
    assert name in [found for found, _ in read_names(Photo(SHARED / "formats/pigallery2" / file)).sources[0]]
