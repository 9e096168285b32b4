"""Pictures that kinlens has made, and that say so."""

import io
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from PIL import Image
from PIL.ExifTags import Base
from PIL.PngImagePlugin import PngInfo

from edge_runtime.arrays import Pixels
from edge_runtime.errors import PhotoError
from edge_runtime.photo.photo import Photo

MARK = "kinlens (synthetic)"
FORMATS = {".jpg": "JPEG", ".jpeg": "JPEG", ".png": "PNG", ".webp": "WEBP"}
XMP = (
    '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    '<rdf:Description rdf:about="" xmlns:Iptc4xmpExt="http://iptc.org/std/Iptc4xmpExt/2008-02-29/"'
    ' Iptc4xmpExt:DigitalSourceType="http://cv.iptc.org/newscodes/digitalsourcetype/compositeWithTrainedAlgorithmicMedia"/>'
    "</rdf:RDF></x:xmpmeta>"
)


@dataclass(frozen=True)
class Synthetic:
    pixels: Pixels = field(repr=False)
    about: str
    profile: bytes | None = field(default=None, repr=False)

    def save(self, path: str | PathLike[str]) -> None:
        """Replaces an earlier picture of this kind, but never any other file."""
        Path(path).write_bytes(self.encoded(format_for(Path(path), MARK)))

    def encoded(self, kind: str = "JPEG") -> bytes:
        """It has none of the photo's metadata but its colour profile."""
        tags, chunks, content = Image.Exif(), PngInfo(), io.BytesIO()
        tags[Base.Software], tags[Base.ImageDescription] = MARK, f"Synthetic, not a photograph: {self.about}"
        chunks.add_itxt("XML:com.adobe.xmp", XMP)
        metadata = {"exif": tags, "xmp": XMP.encode(), "pnginfo": chunks, "icc_profile": self.profile or b""}
        try:
            Image.fromarray(self.pixels).save(content, kind, quality=95, compress_level=1, method=1, **metadata)
        except ValueError as error:  # such as WebP's limit of size
            raise PhotoError(f"the picture cannot be saved as {kind}: {error}") from error
        return content.getvalue()


def format_for(path: Path, mark: str) -> str:
    """Of a picture to be written here. Only one whose software tag is `mark` may be in the way."""
    if path.suffix.lower() not in FORMATS:
        raise PhotoError(f"{path}: a picture is saved as .jpg, .png or .webp")
    if path.exists() and path.stat().st_size and Photo(path).tags.get(Base.Software) != mark:
        raise PhotoError(f"{path} exists and was not made in this way, so it is left as it is")
    return FORMATS[path.suffix.lower()]


def is_synthetic(photo: Photo) -> bool:
    return photo.tags.get(Base.Software) == MARK
