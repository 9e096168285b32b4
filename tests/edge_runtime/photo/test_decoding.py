"""The decoders that spare time and memory give what Pillow gives."""

import subprocess
import sys
from types import SimpleNamespace

import cv2
import numpy as np
import pillow_heif
import psutil
import pytest
import tifffile
from PIL import Image

from edge_runtime import PhotoError
from edge_runtime.photo import bands, decoding, memory
from edge_runtime.photo.heic import decode_heic
from edge_runtime.photo.photo import Photo
from tests.helpers import example

pillow_heif.register_heif_opener()
SCENE = example("obama-portrait").resize((200, 264))


def see_through(image):
    image = image.convert("RGBA")
    image.putalpha(Image.linear_gradient("L").resize(image.size))
    return image


def difference(pixels, image, reduction):
    shown = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA")).convert("RGB")
    return np.abs(pixels - np.asarray(shown.reduce(reduction), float)).mean()


@pytest.mark.parametrize("reduction", [1, 4])
@pytest.mark.parametrize("orientation", [1, 2, 4, 6, 7])
@pytest.mark.parametrize("tile_size", [0, 128])
def test_heic_tiles_are_put_together_and_turned(tmp_path, tile_size, orientation, reduction):
    tags = Image.Exif()
    tags[274] = orientation
    SCENE.save(path := tmp_path / "a.heic", exif=tags.tobytes(), tile_size=tile_size)
    assert ("tiling" in Image.open(path).info) == bool(tile_size)
    assert difference(decode_heic(path, reduction), Image.open(path), reduction) < 2


@pytest.mark.parametrize(
    ("image", "options"),
    [
        (see_through(SCENE), {}),
        (SCENE.resize((201, 263)), {}),
        (SCENE.convert("L"), {}),
        (SCENE, {"chroma": 444}),
        (SCENE, {"matrix_coefficients": 1, "full_range_flag": 0}),
    ],
    ids=["alpha", "odd size", "grey", "full colour", "video colours"],
)
def test_each_kind_of_heic(tmp_path, image, options):
    image.save(path := tmp_path / "a.heic", **options)
    assert difference(decode_heic(path, 1), Image.open(path), 1) < 2


def test_a_truncated_heic_is_reported(tmp_path):
    SCENE.save(path := tmp_path / "a.heic", tile_size=128)
    path.write_bytes(path.read_bytes()[:-500])
    with pytest.raises(PhotoError, match="truncated"):
        Photo(path).pixels()


@pytest.fixture
def streamed(monkeypatch):
    """Read a small file as a huge one is read, and compare it with what Pillow makes of it whole."""
    monkeypatch.setattr(bands, "BAND_PIXELS", 7 * SCENE.width)
    monkeypatch.setattr(decoding, "MIN_STREAMED_PIXELS", 0)
    monkeypatch.setattr(decoding, "_pixels_of", None)

    def worst_difference(path):
        return max(difference(decoding.decode_whole(Image.open(path), path, n), Image.open(path), n) for n in (1, 4))

    return worst_difference


@pytest.mark.parametrize(
    ("mode", "name", "options"),
    [
        ("RGB", "a.png", {}),
        ("RGBA", "a.png", {}),
        ("LA", "a.png", {}),
        ("RGB", "a.tif", {}),
        ("RGBA", "a.tif", {"compression": "tiff_lzw", "strip_size": 4000, "tiffinfo": {317: 2}}),
        ("CMYK", "a.tif", {"compression": "packbits", "strip_size": 1}),
        ("RGB", "a.tif", {"compression": "jpeg"}),
        ("YCbCr", "a.tif", {"compression": "jpeg"}),
        ("RGB", "a.tif", {"compression": "tiff_adobe_deflate", "tiffinfo": {274: 6}}),
    ],
)
def test_streaming_gives_the_same_pixels(tmp_path, streamed, mode, name, options):
    (see_through(SCENE) if "A" in mode else SCENE).convert(mode).save(tmp_path / name, **options)
    assert streamed(tmp_path / name) < 0.1


@pytest.mark.parametrize(
    "options", [{"tile": (64, 48)}, {"tile": (32, 32), "compression": "zlib"}, {"byteorder": ">"}, None]
)
def test_streaming_sixteen_bits_and_tiles(tmp_path, streamed, options):
    deep = np.asarray(SCENE).astype(np.uint16) * 251
    if options:
        tifffile.imwrite(path := tmp_path / "a.tif", deep, **options)
    else:
        cv2.imwrite(path := tmp_path / "a.png", deep, [cv2.IMWRITE_PNG_COMPRESSION, 6])
    assert streamed(path) < 0.1


@pytest.mark.usefixtures("streamed")
@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_streaming_notices_a_truncated_file(tmp_path, name):
    SCENE.save(path := tmp_path / name)
    path.write_bytes(path.read_bytes()[:-5000])
    with pytest.raises(PhotoError, match="truncated"):
        Photo(path).pixels()


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
@pytest.mark.parametrize(
    ("name", "options"), [("a.png", {"compress_level": 1}), ("a.tif", {"compression": "packbits"})]
)
def test_a_huge_photo_is_never_held_whole(tmp_path, name, options):
    Image.new("RGBA", (10_000, 8000), (200,) * 4).save(tmp_path / name, **options)
    script = f"""
import re
from edge_runtime.photo.photo import Photo
photo = Photo("{name}")
print(len(photo.pixels(photo.max_scale)), re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""
    result = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True)
    rows, peak_kilobytes = map(int, result.stdout.split())
    assert (rows, peak_kilobytes < 250_000) == (4000, True)  # Whole, its pixels alone would take 320 MB.


@pytest.mark.parametrize(("name", "options"), [("a.webp", {}), ("a.bmp", {}), ("a.jpg", {"progressive": True})])
def test_a_photo_that_would_exhaust_the_memory_is_refused(tmp_path, monkeypatch, name, options):
    SCENE.save(tmp_path / name, **options)
    monkeypatch.setattr(memory, "MAX_UNCHECKED_BYTES", 0)
    assert Photo(tmp_path / name).pixels().shape == (264, 200, 3)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=100_000))
    with pytest.raises(PhotoError, match="too large for the memory that is free"):
        Photo(tmp_path / name).pixels()
