"""Decide which of a picture's detections are people, and which are pets, toys or patterns."""

from dataclasses import replace

from edge_runtime.faces.align import crop_scale
from edge_runtime.faces.face import Face

# A face that is enlarged by more than this for its crop is under about 64 pixels. Most of the real faces that the
# network turns away are so small, and few of the pets.
MAX_JUDGED_ENLARGEMENT = 1.5


def human_faces(faces: list[Face]) -> list[Face]:
    """Return those of one picture's faces that are human. Among people, a face too small to judge is taken for one."""
    if not any(face.is_human for face in faces):
        return []
    return [replace(face, is_human=True) for face in faces if not is_plainly_not_human(face)]


def is_plainly_not_human(face: Face) -> bool:
    """Tell whether the network turns a face away although it sees it well."""
    return not face.is_human and crop_scale(face.landmarks) <= MAX_JUDGED_ENLARGEMENT
