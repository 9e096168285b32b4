"""Tell a video's container by its first bytes, so that FFmpeg is never handed a playlist of other files or hosts."""

import os
from os import PathLike

FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"wide", b"free", b"skip")  # How an MP4 or QuickTime file may begin.
STILL_BRANDS = (b"hei", b"hev", b"mif", b"msf", b"avi", b"crx")  # HEIF, AVIF and Canon's RAW use the same boxes.
# How the other containers begin, by FFmpeg's name for each.
SIGNATURES = {
    "asf": (b"\x30\x26\xb2\x75\x8e\x66\xcf\x11",),  # Windows Media.
    "dv": (b"\x1f\x07\x00\x3f", b"\x1f\x07\x00\xbf"),  # A tape's own data, at 60 and at 50 fields a second.
    "matroska": (b"\x1a\x45\xdf\xa3",),  # WebM too.
    "mpeg": (b"\x00\x00\x01\xba",),  # A program stream, as on a DVD.
}
# A transport stream has no signature, but each of its packets starts with one byte. AVCHD puts a time before it.
SYNC_BYTE = b"\x47"
PACKET_LAYOUTS = ((0, 188), (4, 192))  # Where the first such byte is, and how far apart they are.
HEAD_BYTES = 1024  # Enough for six packets, which no other file matches by chance.

UNDECODABLE = "damaged (no frame of this video can be decoded)"
MAX_FRAME_RATE = 240  # A file with no fixed rate may claim a thousand frames a second.
USUAL_FRAME_RATE = 30  # It is assumed wherever the true rate is unknown.


def container_format(path: str | PathLike[str]) -> str | None:
    """Return FFmpeg's name for the container of a video. Return None for any other file."""
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return None
    with open(path, "rb") as file:
        head = file.read(HEAD_BYTES)
    if head[4:8] in FIRST_BOXES:
        return None if head[8:].startswith(STILL_BRANDS) else "mov"
    if head[:4] + head[8:12] == b"RIFFAVI ":
        return "avi"
    if len(head) == HEAD_BYTES and any(not head[first::step].strip(SYNC_BYTE) for first, step in PACKET_LAYOUTS):
        return "mpegts"
    return next((name for name, starts in SIGNATURES.items() if head.startswith(starts)), None)


def believable_rate(rate: float) -> float:
    """Return the frames a second that a container claims, or else the usual number."""
    return rate if 0 < rate <= MAX_FRAME_RATE else USUAL_FRAME_RATE
