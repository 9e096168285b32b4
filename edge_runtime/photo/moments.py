"""Tell which files show one moment. The main photo stands for it, and the others are its companions."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta
from enum import Enum

from PIL.ExifTags import Base

from edge_runtime.photo.files import RAW_SUFFIXES, VIDEO_SUFFIXES, MediaFile
from edge_runtime.photo.photo import Photo
from edge_runtime.photo.video import Video

# Android numbers its edits, but old CDs and memory cards also cut the names of different photos to FAMILY~1, FAMILY~2.
NUMBERED = re.compile(r"~\d+$")
# What programs add to a name: Google Photos in several languages, Lightroom, and Android's editor.
EDITED = re.compile(
    r"[-_ ](edit(ed)?|bearbeitet|bewerkt|editado|edytowane|modifi(é|e\u0301)|modificato|編集済み)(-\d+)?(?=(\(\d+\))?$)"
    rf"|{NUMBERED.pattern}"
    r"|(?<=^img_)e(?=\d{4}$)"  # An iPhone saves the edit of IMG_1234 as IMG_E1234.
)
# What tells the halves of one shot apart: on a Pixel, and in a download from iCloud.
HALF = re.compile(r"\.raw-\d\d(\.mp)?\.(cover|original)$|_hevc$")
LIVE_SUFFIXES = {".mov", ".mp4"}
MAX_LIVE_SECONDS = 5  # A Live Photo's video takes about three.
MAX_CLOCK_DIFFERENCE = timedelta(hours=15)  # A video's time is in UTC, and a photo's in its own time zone.
OWN_DATE_SOURCES = ("exif", "video", "xmp")  # The other sources are shared with the files around it.


class Role(Enum):
    """Says what a file may be to another of its name. The first here is the main photo: nothing is cropped off it."""

    ORIGINAL = "copy in another format"
    RAW = "RAW file"
    EDITED = "edited copy"
    VIDEO = "Live Photo video"


def role_of(path: str) -> Role:
    """Tell a file's role by its name."""
    stem, suffix = os.path.splitext(os.path.basename(path).lower())
    if suffix in VIDEO_SUFFIXES:
        return Role.VIDEO
    if EDITED.search(stem):
        return Role.EDITED
    return Role.RAW if suffix in RAW_SUFFIXES else Role.ORIGINAL


def main_photos(files: Iterable[MediaFile]) -> dict[str, MediaFile]:
    """Return the main photo of each file that may be a companion, by their names alone."""
    namesakes = defaultdict(list)
    for file in files:
        folder, name = os.path.split(file.path)
        stem, suffix = os.path.splitext(name.lower())
        if suffix not in VIDEO_SUFFIXES - LIVE_SUFFIXES:
            namesakes[folder, EDITED.sub("", HALF.sub("", stem))].append(file)

    mains: dict[str, MediaFile] = {}
    for group in namesakes.values():
        if len(group) > 1:
            main, *others = sorted(group, key=lambda file: (list(Role).index(role_of(file.path)), file.path))
            if role_of(main.path) != Role.VIDEO:
                mains |= {other.path: main for other in others}
    return mains


def is_same_moment(main: Photo, other: Photo | Video) -> bool:
    """Check two files of one name by their metadata, because cameras count from 1 again and names repeat."""
    if isinstance(other, Video):
        return _is_live_half(main, other)
    main_date = _own_date(main)
    date = _own_date(other)
    if len(list(other.pages())) > 1:
        return False
    if role_of(str(other.path)) == Role.ORIGINAL or NUMBERED.search(other.path.stem):
        # Its name proves nothing, so the very second must agree.
        return date is not None and "T" in date and date == main_date
    return date in (None, main_date)


def _is_live_half(photo: Photo, video: Video) -> bool:
    maker_note = photo.tags.get(Base.MakerNote)
    if isinstance(maker_note, bytes) and (identifier := video.live_photo_id):
        return identifier.encode() in maker_note
    photo_date = _own_date(photo)
    video_date = _own_date(video)
    if photo_date and video_date and "T" in photo_date and "T" in video_date:
        difference = datetime.fromisoformat(photo_date) - datetime.fromisoformat(video_date)
        if abs(difference) > MAX_CLOCK_DIFFERENCE:
            return False
    return 0 < video.seconds <= MAX_LIVE_SECONDS


def _own_date(media: Photo | Video) -> str | None:
    return media.taken.date if media.taken and media.taken.source in OWN_DATE_SOURCES else None
