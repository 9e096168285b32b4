import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL.ExifTags import Base

from edge_runtime.photo.dates import Taken, fractional_year, when_taken
from edge_runtime.photo.photo import Photo
from tests.helpers import SHARED, needs_shared

CAMERA = {"Make": "Canon", "Model": "Canon EOS 600D", "ExposureTime": 0.01}
SCANNER = {"Make": "EPSON", "Model": "Perfection V600"}


def taken(path="/photos/a.jpg", xmp=b"", **tags):
    found = when_taken(Path(path), {Base[name]: value for name, value in tags.items()}, xmp)
    return found and found.date


@pytest.mark.parametrize(
    ("tags", "date"),
    [
        ({"DateTimeOriginal": "2015:06:12 10:29:26"}, "2015-06-12T10:29:26"),
        ({"DateTimeOriginal": b"2015-06-12T10:29:26.5+02:00\0"}, "2015-06-12T10:29:26"),
        ({"DateTimeOriginal": "2015/6/2"}, "2015-06-02"),
        ({"DateTimeOriginal": "1975:01:01 00:00:00"}, "1975-01-01T00:00:00"),
        ({"DateTimeOriginal": "2019:01:01 00:05:10", "OffsetTimeOriginal": "+01:00"}, "2019-01-01T00:05:10"),
        ({"DateTimeOriginal": "2019:01:01 15:05:10", **CAMERA}, "2019-01-01T15:05:10"),
        ({"DateTimeDigitized": "2015:06:12 10:29:26", **CAMERA}, "2015-06-12T10:29:26"),
        ({"DateTimeOriginal": "1968:05:04", "DateTimeDigitized": "2019:03:04", **SCANNER}, "1968-05-04"),
        ({"DateTimeOriginal": "2001:05:04", "DateTimeDigitized": "2019:03:04", **SCANNER}, "2001-05-04"),
        ({"DateTimeOriginal": "2019:03:04 10:00:00", **SCANNER}, None),
        ({"DateTimeOriginal": "2019:03:04 10:00:00", "FileSource": b"\2"}, None),
        ({"DateTimeOriginal": "0000:00:00 00:00:00"}, None),
        ({"DateTimeOriginal": "    :  :     :  :  "}, None),
        ({"DateTimeOriginal": "2000:01:01 07:13:00", **CAMERA}, None),
        ({"DateTimeOriginal": "2007:01:01 00:02:13", **CAMERA}, None),
        ({"DateTimeOriginal": "1980:01:09 04:02:13", **CAMERA}, None),
        ({"DateTimeOriginal": "2002:12:08 12:00:00"}, None),
        ({"DateTimeOriginal": "2199:03:04 10:00:00"}, None),
        ({"DateTime": "2015:06:12 10:29:26"}, None),
    ],
)
def test_exif(tags, date):
    assert taken(**tags) == date


@pytest.mark.parametrize(
    ("path", "date"),
    [
        ("IMG_20190304_101530.jpg", "2019-03-04T10:15:30"),
        ("PXL_20231006_063000139.MP.jpg", "2023-10-06T06:30:00"),
        ("IMG-20190304-WA0007.jpg", "2019-03-04"),
        ("WhatsApp Image 2019-03-04 at 10.15.30.jpeg", "2019-03-04T10:15:30"),
        ("24.12.1998 tree.jpg", "1998-12-24"),
        ("03-04-1998.jpg", "1998"),
        ("Christmas 1987.jpg", "1987"),
        ("Mum 1987.jpg", "1987"),
        ("1987-06 beach.jpg", "1987-06"),
        ("1987 Summer/a.jpg", "1987"),
        ("2015/06/21/a.jpg", "2015-06-21"),
        ("2015/Holiday/a.jpg", "2015"),
        ("1987/Scan_20190304.jpg", "1987"),
        ("IMG_1987.jpg", None),
        ("DSC02010.JPG", None),
        ("DSC_2010 (1).JPG", None),
        ("2010.jpg", None),
        ("wallpaper_1920x1080.jpg", None),
        ("10424815813_e20190304c_o.jpg", None),
        ("IMG_19700101_000012.jpg", None),
        ("Screenshot 2020-05-06.png", None),
        ("Scans 2019/a.jpg", None),
        ("1990-1995/a.jpg", None),
        ("2019/scanned/a.jpg", None),
    ],
)
def test_names(path, date):
    assert taken(f"/photos/{path}") == date


def test_a_false_day_is_not_taken_from_a_copy_of_it():
    xmp = b'<a xmp:CreateDate="2019-03-04T10:00:00"/>'
    assert taken("/1972/20190304_0001.jpg", xmp, DateTimeOriginal="2019:03:04 10:00:00", **SCANNER) == "1972"


def test_sources_rank_exif_xmp_takeout_name(tmp_path):
    path = tmp_path / "2004-04-04.jpg"
    assert when_taken(path, {}) == Taken("2004-04-04", "file name")
    Path(f"{path}.json").write_text(json.dumps({"photoTakenTime": {"timestamp": "1046649600"}}))
    assert when_taken(path, {}) == Taken("2003-03-03T00:00:00", "takeout")
    Path(f"{path}.xmp").write_text(
        "<a xmp:CreateDate='2020-02-02'><photoshop:DateCreated>2002-02</photoshop:DateCreated>"
    )
    assert when_taken(path, {}) == Taken("2002-02", "xmp")
    assert when_taken(path, {Base.DateTimeOriginal: "2001:02:03"}) == Taken("2001-02-03", "exif")


@pytest.mark.parametrize(
    ("photo", "sidecar"),
    [
        ("a.jpg", "a.jpg.supplemental-metadata.json"),
        ("a-edited.jpg", "a.jpg.json"),
        ("a(1).JPG", "a.JPG(1).json"),
        ("a(1).jpg", "a.jpg.supplemental-metadata(1).json"),
        ("x" * 30 + ".jpg", "x" * 30 + ".jpg.supplementa.json"),
        ("x" * 47 + ".jpg", "x" * 46 + ".json"),
    ],
)
def test_takeout_names(tmp_path, photo, sidecar):
    (tmp_path / "a.JPG.json").write_text(json.dumps({"photoTakenTime": {"timestamp": "1500000000"}}))
    (tmp_path / sidecar).write_text(json.dumps({"photoTakenTime": {"timestamp": "1046649600"}}))
    assert taken(tmp_path / photo) == "2003-03-03T00:00:00"


@pytest.mark.parametrize("content", ["", "[]", '{"photoTakenTime": 3}', '{"photoTakenTime": {"timestamp": "1e99"}}'])
def test_a_broken_sidecar_gives_no_date(tmp_path, content):
    (tmp_path / "a.jpg.json").write_text(content)
    assert taken(tmp_path / "a.jpg") is None


def test_the_time_of_an_upload_is_no_date(tmp_path):
    (tmp_path / "a.jpg.json").write_text(
        json.dumps({k: {"timestamp": "1500000000"} for k in ("photoTakenTime", "creationTime")})
    )
    assert taken(tmp_path / "a.jpg") is None


@given(st.text("0123456789-_. :a(", min_size=1, max_size=24), st.text("0123456789: -", max_size=20))
def test_any_date_given_is_a_plausible_one(name, tag):
    date = taken(f"/x{name}/{name}.jpg", DateTimeOriginal=tag)
    assert date is None or 1826 <= fractional_year(date) < 2200


@needs_shared
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("exif-samples/heic/IMG_5195.HEIC", Taken("2021-04-11T15:47:53", "exif")),
        ("exif-samples/jpg/long_description.jpg", Taken("2003-08-31", "xmp")),
        ("exif-samples/jpg/Canon_40D_photoshop_import.jpg", None),
        ("pigallery2/sidecar/flatxmp.jpg", Taken("1980-06-02T18:19:58", "xmp")),
        ("pigallery2/date_issue.jpg", Taken("2016-04-16T17:07:46", "exif")),
    ],
)
def test_real_files(name, expected):
    assert Photo(SHARED / "formats" / name).taken == expected
