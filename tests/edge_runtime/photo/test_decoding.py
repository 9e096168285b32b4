"""The decoders that spare time and memory give what Pillow gives."""

import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pillow_heif
import psutil
import pytest
import pyvips
from PIL import Image

from edge_runtime import PhotoError
from edge_runtime.photo import memory
from edge_runtime.photo.heic import decode_heic
from edge_runtime.photo.photo import Photo
from edge_runtime.photo.streamed import decode_streamed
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


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
@pytest.mark.parametrize("mode", ["RGB", "RGBA", "L", "LA", "P", "1"])
def test_streaming_gives_the_same_pixels(tmp_path, kind, mode):
    image = (see_through(SCENE) if "A" in mode else SCENE).convert(mode)
    image.save(path := tmp_path / "a[1]", kind)
    assert difference(decode_streamed(path, kind, 1, 2), image, 2) < 1


def test_streaming_scales_deep_grey_on_any_page(tmp_path):
    grey = SCENE.convert("L")
    deep = Image.fromarray(np.asarray(grey).astype(np.uint16) * 16)
    SCENE.save(path := tmp_path / "a.tif", save_all=True, append_images=[deep])
    assert difference(decode_streamed(path, "TIFF", 2, 1), grey, 1) < 2


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
@pytest.mark.parametrize(("name", "options"), [("a.png", {"compression": 1}), ("a.tif", {"compression": "packbits"})])
def test_a_huge_photo_is_never_held_whole(tmp_path, name, options):
    grey = (pyvips.Image.black(10_000, 8000, bands=4) + 200).cast("uchar").copy(interpretation="srgb")
    grey.write_to_file(tmp_path / name, **options)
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
