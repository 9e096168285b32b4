"""Find the photos and videos in a folder."""

import os
import stat
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from edge_runtime.errors import PhotoError
from edge_runtime.photo.sidecars import SIDECAR_SUFFIXES

RAW_SUFFIXES = {".arw", ".cr2", ".cr3", ".dng", ".nef", ".nrw", ".orf", ".pef", ".raf", ".rw2", ".srw"}
PHONE_VIDEO_SUFFIXES = {".3g2", ".3gp", ".m4v", ".mkv", ".mov", ".mp4", ".webm"}
CAMCORDER_SUFFIXES = {".asf", ".avi", ".dv", ".m2t", ".m2ts", ".mod", ".mpeg", ".mpg", ".mts", ".tod", ".vob", ".wmv"}
VIDEO_SUFFIXES = PHONE_VIDEO_SUFFIXES | CAMCORDER_SUFFIXES
JPEG_SUFFIXES = {".jfif", ".jpe", ".jpeg", ".jpg", ".mpo"}
OTHER_PHOTO_SUFFIXES = {".avif", ".bmp", ".gif", ".heic", ".heif", ".hif", ".png", ".tif", ".tiff", ".webp"}
SUFFIXES = JPEG_SUFFIXES | OTHER_PHOTO_SUFFIXES | RAW_SUFFIXES | VIDEO_SUFFIXES
# Notes on a photo or a folder, which no one would miss: sidecars, an iPhone's edits, thumbnails and settings.
NOTE_ENDINGS = (*SIDECAR_SUFFIXES, ".aae", ".thm", ".ini", "thumbs.db")
# Thumbnails and bins of NAS boxes and desktops. Names that start with a dot are passed over too.
JUNK_NAMES = {
    "@eadir",
    "@recycle",
    "@__thumb",
    "#recycle",
    "#snapshot",
    "$recycle.bin",
    "__macosx",
    "system volume information",
}


class MediaFile(NamedTuple):
    """Names a photo or a video, with what is needed to notice a change without reading it."""

    path: str
    stamp: str  # Its size and modification time, which change when the file does.
    sidecars: int  # A number that changes when any sidecar in its folder does.


def check_file(path: Path) -> None:
    """Raise `PhotoError` unless `path` is a regular file with content. Reading a pipe or a device might never end."""
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        fault = "a folder, not a file" if stat.S_ISDIR(status.st_mode) else "not a file"
        raise PhotoError(f"{path}: {fault}")
    if not status.st_size:
        raise PhotoError(f"{path}: the file is empty")


def walk(
    folder: Path, on_error: Callable[[str, OSError], None], on_other: Callable[[str], None] = lambda _: None
) -> Iterator[MediaFile]:
    """Yield each photo and video under `folder`, in a fixed order.

    Links are followed, to each real path once. Whatever cannot be read is given to `on_error`, and the walk goes on.
    Files of other kinds are given to `on_other`, except those that only describe photos or folders.
    """
    seen: set[str] = set()
    waiting = deque([str(folder)])
    while waiting:
        path = waiting.popleft()
        real_path = os.path.realpath(path)
        if real_path in seen:
            continue
        seen.add(real_path)
        try:
            if not os.path.isdir(path):
                yield media_file(path, sidecars=0)
                continue
            entries = sorted(filter(_is_wanted, os.scandir(path)), key=lambda entry: entry.name)
            sidecars = _sidecars_stamp(entries)
        except OSError as error:
            on_error(path, error)
            continue

        # Links wait until the end, so that a file is known by its own path.
        links = (entry for entry in entries if entry.is_symlink())
        waiting.extend(link.path for link in links if os.path.isdir(link) or _is_media(link))
        waiting.extendleft(entry.path for entry in reversed(entries) if entry.is_dir(follow_symlinks=False))
        for entry in entries:
            real_file = os.path.join(real_path, entry.name)
            if not entry.is_file(follow_symlinks=False):
                continue
            if not _is_media(entry):
                if not entry.name.lower().endswith(NOTE_ENDINGS):
                    on_other(entry.path)
            elif real_file not in seen:
                seen.add(real_file)
                try:
                    yield media_file(entry.path, sidecars)
                except OSError as error:
                    on_error(entry.path, error)


def media_file(path: str, sidecars: int) -> MediaFile:
    """Stamp a file with its present size and modification time."""
    status = os.stat(path)
    return MediaFile(path, f"{status.st_size} {status.st_mtime_ns}", sidecars)


def size_in(stamp: str) -> str:
    """Return the part of a stamp that a file keeps when it is copied."""
    return stamp.partition(" ")[0]


def _sidecars_stamp(entries: list[os.DirEntry[str]]) -> int:
    """Sum the modification times of a folder's sidecars, into a number that fits a 64-bit integer."""
    sidecars = (entry for entry in entries if entry.name.lower().endswith(SIDECAR_SUFFIXES))
    return sum(entry.stat(follow_symlinks=False).st_mtime_ns for entry in sidecars) % 2**63


def _is_wanted(entry: os.DirEntry[str]) -> bool:
    return not entry.name.startswith(".") and entry.name.lower() not in JUNK_NAMES


def _is_media(entry: os.DirEntry[str]) -> bool:
    return os.path.splitext(entry.name)[1].lower() in SUFFIXES
