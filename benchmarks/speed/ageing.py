"""Time age progression, from a photo's file to the aged one's."""

from functools import partial
from pathlib import Path

from PIL import Image

from benchmarks.data.photos import camera_file
from edge_runtime import FaceAger
from edge_runtime.device.samples import PORTRAIT
from edge_runtime.device.timing import interleaved
from edge_runtime.faces.ageing.ager import head_of

TARGET_AGE = 65
ROUNDS = 7


def measure(scratch: Path) -> dict[str, float]:
    """Return the milliseconds for two portraits, and for a close-up, in which the head fills the photo."""
    ager = FaceAger()
    sitter = ager.choose(PORTRAIT)
    head = scratch / "head.png"
    Image.fromarray(head_of(sitter.pixels, sitter)).save(head)
    files = {
        "2 MP portrait": camera_file(PORTRAIT, 2, scratch / "portrait.jpg"),
        "2 MP close-up": camera_file(head, 2, scratch / "close-up.jpg"),
        "12 MP portrait": camera_file(PORTRAIT, 12, scratch / "large-portrait.jpg"),
    }

    def age(file: Path) -> None:
        ager.age(file, TARGET_AGE).save(scratch / "aged.jpg")

    times = interleaved({title: partial(age, file) for title, file in files.items()}, ROUNDS)
    return {f"ms from file to file: a {title}": round(ms) for title, ms in times.items()}
