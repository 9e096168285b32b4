"""Which files of a folder are photos and videos."""

import os
import stat
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from edge_runtime.errors import PhotoError
from edge_runtime.photo.sidecars import SIDECAR_SUFFIXES

RAW_SUFFIXES = {".arw", ".cr2", ".cr3", ".dng", ".nef", ".nrw", ".orf", ".pef", ".raf", ".rw2", ".srw"}
VIDEO_SUFFIXES = {".m4v", ".mov", ".mp4"}
SUFFIXES = {
    *(".avif", ".bmp", ".gif", ".heic", ".heif", ".hif", ".jfif", ".jpe", ".jpeg", ".jpg", ".mpo"),
    *(".png", ".tif", ".tiff", ".webp", *RAW_SUFFIXES, *VIDEO_SUFFIXES),
}
# Thumbnails and bins of NAS boxes and desktops. Names that start with a dot are passed over too.
JUNK = {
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
    path: str
    stamp: str  # changes when the file does
    sidecars: int  # changes when any sidecar in its folder does


def check_file(path: Path) -> None:
    """Reading a pipe or a device might never end."""
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise PhotoError(f"{path}: {'a folder, ' * stat.S_ISDIR(status.st_mode)}not a file")
    if not status.st_size:
        raise PhotoError(f"{path}: the file is empty")


def walk(folder: Path, on_error: Callable[[str, OSError], None]) -> Iterator[MediaFile]:
    """Each photo and video under `folder`, in a fixed order. Links are followed, to each real path once."""
    seen: set[str] = set()
    places = deque([str(folder)])
    while places:
        place = places.popleft()
        if (real := os.path.realpath(place)) in seen:
            continue
        seen.add(real)
        try:
            if not os.path.isdir(place):
                yield media_file(place, 0)
                continue
            entries = sorted(filter(_is_wanted, os.scandir(place)), key=lambda entry: entry.name)
            sidecars = [entry for entry in entries if entry.name.lower().endswith(SIDECAR_SUFFIXES)]
            changed = sum(entry.stat(follow_symlinks=False).st_mtime_ns for entry in sidecars) % 2**63
        except OSError as error:
            on_error(place, error)
            continue
        # Links wait until the end, so that a file is known by its own path.
        places.extend(e.path for e in entries if e.is_symlink() and (os.path.isdir(e) or _is_media(e)))
        places.extendleft(e.path for e in reversed(entries) if e.is_dir(follow_symlinks=False))
        for entry in entries:
            if entry.is_file(follow_symlinks=False) and _is_media(entry) and os.path.join(real, entry.name) not in seen:
                seen.add(os.path.join(real, entry.name))
                try:
                    yield media_file(entry.path, changed)
                except OSError as error:
                    on_error(entry.path, error)


def media_file(path: str, sidecars: int) -> MediaFile:
    status = os.stat(path)
    return MediaFile(path, f"{status.st_size} {status.st_mtime_ns}", sidecars)


def _is_wanted(entry: os.DirEntry[str]) -> bool:
    return not entry.name.startswith(".") and entry.name.lower() not in JUNK


def _is_media(entry: os.DirEntry[str]) -> bool:
    return os.path.splitext(entry.name)[1].lower() in SUFFIXES
