import io
import json
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
import tifffile
from PIL import Image

from edge_runtime import Face
from edge_runtime.arrays import unit

ROOT = Path(__file__).parent.parent
ALBUM = ROOT / "examples/album"
SHARED = ROOT.parent / "shared/photos"
MAIN = "from edge_runtime.cli.main import main; main()"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="needs ../shared")


def rows(result):
    assert (result.returncode, result.stderr) == (0, "")
    return [json.loads(line) for line in result.stdout.splitlines()]


def example(name):
    return Image.open(ALBUM / f"{name}.jpg")


def head(name, size):
    """An example's head and shoulders, as a square."""
    boxes = {"obama-portrait": (130, 10, 430, 310), "collins": (100, 10, 350, 260), "biden": (110, 60, 410, 360)}
    return example(name).resize((size, size), box=boxes[name])


def collage(size, *placed):
    canvas = Image.new("RGB", size, (120, 130, 140))
    for name, side, corner in placed:
        canvas.paste(head(name, side), corner)
    return canvas


def made_face(identity, box=(0, 0, 50, 50), **fields):
    vector = unit(np.array(identity, np.float32))
    usual = {"score": 0.9, "age": 30, "age_range": (25, 35), "maleness": 0.9, "quality": 0.8}
    return Face(box=box, landmarks=np.zeros((5, 2)), identity=vector, kinship=unit(vector[:192]), **usual | fields)


def write_video(path, frames, rate=10, rotation=0, kind="mp4", codec="mpeg4", options=None, aspect=1, **metadata):
    with path.open("wb") as file, av.open(file, "w", format=kind) as container:
        container.metadata.update(metadata)
        stream = container.add_stream(codec, rate, options, bit_rate=4_000_000)
        stream.codec_context.width, stream.codec_context.height = frames[0].size
        stream.codec_context.sample_aspect_ratio = Fraction(aspect)
        stream.set_display_rotation(rotation)
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_image(frame)))
        container.mux(stream.encode())
    return path


def write_raw(path, preview, orientation=1, taken=None, readable=True):
    """Write a DNG with a JPEG preview. Sensor data that is not `readable` claims to be JPEG XL."""
    preview.save(jpeg := io.BytesIO(), "JPEG")
    width, height = preview.size
    tags = [(50706, "B", 4, (1, 7, 0, 0)), (274, "H", 1, orientation), (271, "s", 0, "Make"), (272, "s", 0, "Model")]
    tags += [(36867, "s", 0, taken)] if taken else []
    with tifffile.TiffWriter(path) as tiff:
        shape = {"shape": (height, width, 3), "dtype": "uint8", "rowsperstrip": height, "photometric": "rgb"}
        tiff.write(iter([jpeg.getvalue()]), compression="zlib", subfiletype=1, subifds=1, extratags=tags, **shape)
        pattern = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
        tiff.write(np.zeros((height, width), np.uint16), photometric="cfa", extratags=pattern)
    with tifffile.TiffFile(path, mode="r+") as tiff:  # tifffile cannot write JPEG by itself
        tiff.pages[0].tags["Compression"].overwrite(7)
        tiff.pages[0].tags["PhotometricInterpretation"].overwrite(6)
        if not readable:
            tiff.pages[0].pages[0].tags["Compression"].overwrite(52546)
    return path


def dated(taken):
    """EXIF tags that say when a photo was taken."""
    tags = Image.Exif()
    tags.get_ifd(0x8769)[36867] = taken
    return tags
