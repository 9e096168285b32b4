"""Extract the JPEG that a camera embeds in its RAW file."""

from dataclasses import dataclass
from pathlib import Path

from PIL.ExifTags import Base

from edge_runtime.errors import PhotoError

ORIENTATIONS = {0: 1, 1: 2, 2: 4, 3: 3, 4: 5, 5: 8, 6: 6, 7: 7}  # From LibRaw's numbers to EXIF's.


@dataclass(frozen=True)
class Preview:
    """Holds the JPEG from a RAW file."""

    jpeg: bytes
    tags: dict[int, object]  # The RAW file's own, for a preview that has none.


def raw_preview(path: Path) -> Preview | None:
    """Return the preview of a RAW file, or None if the file is not RAW after all."""
    try:
        import rawpy
    except ImportError as error:  # It has no wheel for 32-bit ARM.
        raise PhotoError(f"{path}: reading RAW files needs the package rawpy") from error
    with path.open("rb") as file, rawpy.RawPy() as raw:
        try:
            raw.open_buffer(file)
        except rawpy.LibRawError:
            return None
        try:
            thumbnail = raw.extract_thumb()
        except rawpy.LibRawError as error:
            raise PhotoError(f"{path}: this RAW file has no JPEG preview") from error
        if thumbnail.format != rawpy.ThumbFormat.JPEG:
            raise PhotoError(f"{path}: this RAW file has no JPEG preview")
        tags: dict[int, object] = {
            Base.Orientation: ORIENTATIONS.get(raw.sizes.flip),
            Base.DateTimeOriginal: raw.other.timestamp,
        }
        return Preview(bytes(thumbnail.data), tags)
