import io
import os
import struct
import subprocess
import sys
import zlib

import numpy as np
import pillow_heif
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from edge_runtime import PhotoError
from edge_runtime.photo.files import SUFFIXES, VIDEO_SUFFIXES
from edge_runtime.photo.photo import Photo
from tests.helpers import ALBUM, SHARED, dated, example, needs_shared, write_raw

pillow_heif.register_heif_opener()
UPRIGHT = example("obama-portrait").resize((128, 160))
# What a camera held each way stores for an upright scene.
STORED = dict(zip(range(2, 9), map(Image.Transpose, (0, 3, 1, 5, 2, 6, 4)), strict=True))


def difference(pixels, image):
    return np.abs(pixels - np.asarray(image.convert("RGB"), float)).mean()


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif", "avif", "heic"])
def test_each_orientation_is_applied_once(tmp_path, suffix, orientation):
    tags = Image.Exif()
    tags[274] = orientation
    stored = UPRIGHT.transpose(STORED[orientation]) if orientation > 1 else UPRIGHT
    stored.save(path := tmp_path / f"photo.{suffix}", exif=tags.tobytes())
    photo = Photo(path)
    assert photo.size == UPRIGHT.size
    assert difference(photo.pixels(), UPRIGHT) < 12
    assert difference(photo.overview(80), UPRIGHT.reduce(2)) < 12


@pytest.mark.parametrize(
    ("mode", "kind", "options"),
    [
        ("RGB", "JPEG", {"progressive": True}),
        ("CMYK", "JPEG", {}),
        ("L", "JPEG", {}),
        ("RGB", "MPO", {"save_all": True, "append_images": [UPRIGHT.rotate(90)]}),
        ("RGBA", "PNG", {}),
        ("LA", "PNG", {}),
        ("P", "PNG", {}),
        ("P", "GIF", {}),
        ("RGB", "BMP", {}),
        ("CMYK", "TIFF", {"compression": "tiff_lzw"}),
    ],
)
def test_modes_read_as_rgb_whatever_the_name(tmp_path, mode, kind, options):
    (image := UPRIGHT.convert(mode)).save(path := tmp_path / "Ünï 写真.NEF", kind, **options)
    assert difference(Photo(path).pixels(), image) < 10


@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_sixteen_bit_grey_keeps_its_tones(tmp_path, suffix):
    grey = ImageOps.autocontrast(UPRIGHT.convert("L"))
    Image.fromarray(np.asarray(grey).astype(np.uint16) * 257).save(path := tmp_path / f"deep.{suffix}")
    assert difference(Photo(path).pixels(), grey) < 1


def test_what_is_transparent_does_not_show(tmp_path):
    hidden = UPRIGHT.copy()
    hidden.putalpha(0)
    hidden.save(path := tmp_path / "hidden.png")
    assert (Photo(path).pixels() == 255).all()


@pytest.mark.parametrize("readable", [True, False])
@pytest.mark.parametrize("taken", ["2021:03:04 05:06:07", None])
def test_raw_file_gives_its_preview_upright(tmp_path, readable, taken):
    scene = UPRIGHT.resize((512, 640))
    photo = Photo(write_raw(tmp_path / "photo.DNG", scene.transpose(STORED[6]), 6, taken, readable))
    assert difference(photo.pixels(), scene) < 5
    assert (photo.taken and photo.taken.date) == (taken and "2021-03-04T05:06:07")


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_may_lack_its_end_marker_but_no_pixels(tmp_path, progressive):
    UPRIGHT.save(whole := tmp_path / "whole.jpg", progressive=progressive)
    (cut := tmp_path / "cut.jpg").write_bytes(whole.read_bytes()[:-2])
    assert np.array_equal(Photo(cut).pixels(), Photo(whole).pixels())
    cut.write_bytes(whole.read_bytes()[:-300])
    with pytest.raises(PhotoError, match="truncated"):
        Photo(cut).pixels()


def test_the_pages_of_a_tiff_leave_out_its_thumbnails(tmp_path):
    with tifffile.TiffWriter(path := tmp_path / "scans.tif") as tiff:
        tiff.write(np.asarray(UPRIGHT))
        tiff.write(np.asarray(UPRIGHT.reduce(4)), subfiletype=1)
        tiff.write(np.asarray(UPRIGHT.reduce(2).transpose(STORED[6])), extratags=[(274, "H", 1, 6)])
    first, last = Photo(path).pages()
    assert [(page.page, page.size) for page in (first, last)] == [(1, (128, 160)), (3, (64, 80))]
    assert difference(last.pixels(), UPRIGHT.reduce(2)) == 0


def test_the_tags_of_a_png_may_follow_its_pixels(tmp_path):
    UPRIGHT.save(file := io.BytesIO(), "PNG")
    tags = dated("2021:03:04 05:06:07").tobytes().removeprefix(b"Exif\0\0")
    chunk = struct.pack(">I", len(tags)) + b"eXIf" + tags + struct.pack(">I", zlib.crc32(b"eXIf" + tags))
    (path := tmp_path / "late.png").write_bytes(file.getvalue()[:-12] + chunk + file.getvalue()[-12:])
    assert Photo(path).taken.date == "2021-03-04T05:06:07"


@pytest.mark.parametrize("suffix", ["jpg", "bmp"])
def test_large_photo_is_decoded_no_further_than_asked(tmp_path, suffix):
    UPRIGHT.resize((3000, 4000)).save(path := tmp_path / f"large.{suffix}")
    photo = Photo(path)
    assert [len(photo.pixels(scale)) for scale in (0, 0.5, 0.6, 0)] == [2000, 2000, 4000, 4000]


def test_bad_files_are_named_with_their_fault(tmp_path):
    (tmp_path / "empty.jpg").touch()
    (tmp_path / "text.jpg").write_text("not a photo")
    (tmp_path / "cut.jpg").write_bytes((ALBUM / "biden.jpg").read_bytes()[:9000])
    os.mkfifo(tmp_path / "pipe.jpg")
    faults = {"empty": "is empty", "text": "not a photo", "cut": "truncated", "pipe": "not a file", "lost": "No such"}
    for name, fault in faults.items():
        with pytest.raises(PhotoError, match=f"{name}.jpg: .*{fault}"):
            Photo(tmp_path / f"{name}.jpg").pixels()


@given(st.sampled_from(["JPEG", "PNG", "WEBP", "TIFF", "GIF"]), st.integers(0, 1500), st.binary(min_size=1, max_size=8))
def test_damage_gives_pixels_or_a_photo_error(tmp_path_factory, kind, place, noise):
    UPRIGHT.save(file := io.BytesIO(), kind, exif=example("biden").getexif())
    file.seek(place)
    file.write(noise)
    (path := tmp_path_factory.mktemp("damage") / "photo").write_bytes(file.getvalue())
    try:
        photo = Photo(path)
        assert photo.overview(64).shape[2] == 3
        assert photo.taken is None or photo.taken.date[:4].isdigit()
    except PhotoError as error:
        assert "\n" not in str(error)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the memory cap")
def test_the_size_limit_holds_under_a_memory_cap(tmp_path):
    Image.new("L", (18_000, 13_800), 99).save(tmp_path / "large.jpg")
    UPRIGHT.save(file := io.BytesIO(), "PNG")
    header = b"IHDR" + struct.pack(">II", 20_000, 13_000) + file.getvalue()[24:29]
    huge = file.getvalue()[:12] + header + struct.pack(">I", zlib.crc32(header)) + file.getvalue()[33:]
    (tmp_path / "huge.png").write_bytes(huge)
    script = """
import resource, psutil
from edge_runtime.photo.photo import Photo
resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 200_000_000,) * 2)
print(Photo("large.jpg").pixels(0).shape)
Photo("huge.png")
"""
    result = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert result.stdout == "(1725, 2250, 3)\n"
    assert result.stderr.endswith("huge.png: larger than the limit of 250 megapixels\n")


@needs_shared
def test_real_files_read_as_pillow_shows_them():
    paths = [path for path in (SHARED / "formats").rglob("*") if path.suffix.lower() in SUFFIXES - VIDEO_SUFFIXES]
    paths = [path for path in paths if path.stat().st_size and path.name != "ultrahdr.jpg"]
    assert len(paths) > 80
    for path in paths:
        photo, shown = Photo(path), ImageOps.exif_transpose(Image.open(path))
        shown = (shown.point(lambda value: value / 257) if shown.mode == "I;16" else shown).convert("RGBA")
        assert photo.size == shown.size, path
        shown = Image.alpha_composite(Image.new("RGBA", shown.size, "white"), shown)
        rounding = 2 if path.suffix.lower() in (".heic", ".heif") else 1  # FFmpeg rounds colours its own way.
        assert difference(photo.pixels(), shown) < rounding, path
