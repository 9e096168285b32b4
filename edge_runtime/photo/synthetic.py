"""Save the pictures that kinlens makes up, with metadata that says so."""

import io
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from PIL import Image
from PIL.ExifTags import Base
from PIL.PngImagePlugin import PngInfo

from edge_runtime.arrays import Pixels
from edge_runtime.disk import has_content
from edge_runtime.errors import PhotoError
from edge_runtime.photo.photo import Photo

SYNTHETIC_MARK = "kinlens (synthetic)"  # The EXIF software tag by which a scan knows to leave these pictures out.
FORMATS = {".jpg": "JPEG", ".jpeg": "JPEG", ".png": "PNG", ".webp": "WEBP"}
# IPTC's standard label for a photo that an algorithm has altered.
XMP = (
    '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    '<rdf:Description rdf:about="" xmlns:Iptc4xmpExt="http://iptc.org/std/Iptc4xmpExt/2008-02-29/"'
    ' Iptc4xmpExt:DigitalSourceType="http://cv.iptc.org/newscodes/digitalsourcetype/compositeWithTrainedAlgorithmicMedia"/>'
    "</rdf:RDF></x:xmpmeta>"
)


@dataclass(frozen=True)
class Synthetic:
    """Holds a made-up picture, with the ICC `profile` of the photo that it came from."""

    pixels: Pixels = field(repr=False)
    about: str  # What it shows, for the file's description.
    profile: bytes | None = field(default=None, repr=False)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the picture. It replaces an earlier picture of this kind, but never any other file."""
        Path(path).write_bytes(self.encoded(format_for(Path(path), SYNTHETIC_MARK)))

    def encoded(self, kind: str = "JPEG") -> bytes:
        """Encode the picture in one of Pillow's formats. Of the photo's metadata, it keeps only the colour profile."""
        tags = Image.Exif()
        tags[Base.Software] = SYNTHETIC_MARK
        tags[Base.ImageDescription] = f"Synthetic, not a photograph: {self.about}"
        content = io.BytesIO()
        chunks = PngInfo()
        chunks.add_itxt("XML:com.adobe.xmp", XMP)
        metadata = {"exif": tags, "xmp": XMP.encode(), "pnginfo": chunks, "icc_profile": self.profile or b""}
        try:
            Image.fromarray(self.pixels).save(content, kind, quality=95, compress_level=1, method=1, **metadata)
        except ValueError as error:  # WebP, for one, has a limit of size.
            raise PhotoError(f"the picture cannot be saved as {kind}: {error}") from error
        return content.getvalue()


def format_for(path: Path, mark: str) -> str:
    """Return Pillow's format for a picture to be written to `path`.

    Raise `PhotoError` if a file is in the way, unless its software tag is `mark`.
    """
    if path.suffix.lower() not in FORMATS:
        raise PhotoError(f"{path}: a picture is saved as .jpg, .png or .webp")
    if has_content(path) and Photo(path).tags.get(Base.Software) != mark:
        raise PhotoError(f"{path} exists and was not made in this way, so it is left as it is")
    return FORMATS[path.suffix.lower()]


def is_synthetic(photo: Photo) -> bool:
    """Tell whether kinlens made this photo up."""
    return photo.tags.get(Base.Software) == SYNTHETIC_MARK
