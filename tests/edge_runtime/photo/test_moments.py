import pytest

from edge_runtime.photo.files import MediaFile
from edge_runtime.photo.moments import is_same_moment, main_photos
from edge_runtime.photo.photo import Photo
from edge_runtime.photo.video import Video
from tests.helpers import SHARED, dated, head, needs_shared, write_video

FRAME = head("collins", 64)
NOON = "2021:03:04 12:00:07"


def mains(*paths):
    return {path: main.path for path, main in main_photos(MediaFile(path, "", 0) for path in paths).items()}


@pytest.mark.parametrize(
    ("main", "others"),
    [
        ("IMG_0001.HEIC", ["IMG_0001.MOV", "IMG_E0001.HEIC", "IMG_E0001.MOV", "IMG_0001_HEVC.MOV", "IMG_0001.JPG"]),
        ("DSC_7.jpg", ["DSC_7.NEF", "DSC_7-Edit.tif", "DSC_7-Edit-2.tif", "DSC_7~2.jpg"]),
        ("DSC_7.NEF", ["DSC_7-Edit.tif"]),
        ("a(1).jpg", ["a-edited(1).jpg", "a-bearbeitet(1).jpg", "a-modifié(1).jpg", "a-modifie\u0301(1).jpg"]),
        ("PXL_1.RAW-01.MP.COVER.jpg", ["PXL_1.RAW-02.ORIGINAL.dng"]),
    ],
)
def test_names_of_one_moment(main, others):
    assert mains(*others, main) == dict.fromkeys(others, main)


def test_names_of_other_moments():
    assert mains("a.jpg", "a(1).jpg", "a-2.jpg", "a.avi", "b/a.mov", "c.mov", "c.mp4", "credit.jpg", "cr.jpg") == {}


def photo(path, taken=None):
    FRAME.save(path, exif=dated(taken).tobytes() if taken else b"")
    return Photo(path)


@pytest.mark.parametrize(
    ("name", "main_taken", "taken", "is_same"),
    [
        ("a-edited.jpg", NOON, NOON, True),
        ("a-edited.jpg", NOON, None, True),
        ("a-edited.jpg", None, NOON, False),  # Its date would be lost.
        ("a-edited.jpg", NOON, "2022:03:04 12:00:07", False),
        ("a.png", NOON, NOON, True),
        ("a.png", None, None, False),
        ("a~2.jpg", NOON, NOON, True),
        ("a~2.jpg", None, None, False),  # An old CD's FAMILY~1 and FAMILY~2 are two scans.
    ],
)
def test_dates_tell_photos_of_one_name_apart(tmp_path, name, main_taken, taken, is_same):
    assert is_same_moment(photo(tmp_path / "a.jpg", main_taken), photo(tmp_path / name, taken)) == is_same


@pytest.mark.parametrize(
    ("seconds", "recorded", "is_same"),
    [(3, "2021-03-04T20:00:06Z", True), (3, "2021-03-06T12:00:07Z", False), (9, "2021-03-04T12:00:07Z", False)],
)
def test_a_live_photos_video_is_short_and_of_its_time(tmp_path, seconds, recorded, is_same):
    video = Video(write_video(tmp_path / "a.mov", [FRAME] * seconds, rate=1, creation_time=recorded))
    assert is_same_moment(photo(tmp_path / "a.jpg", NOON), video) == is_same


@needs_shared
def test_an_iphones_identifier_outranks_the_dates():
    video = Video(SHARED / "formats/pigallery2/live_photo/IMG_7943_HEVC.MOV")
    assert is_same_moment(Photo(SHARED / "formats/pigallery2/live_photo/IMG_7943.HEIC"), video)
    assert not is_same_moment(Photo(SHARED / "formats/exif-samples/heic/mobile/iphone_13_pro_max.HEIC"), video)
