import gc
import json
import subprocess
import sys
import threading
import tracemalloc
from itertools import cycle, islice, pairwise

import av
import cv2
import numpy as np
import pytest
from PIL import Image

from benchmarks.data import clips
from edge_runtime import FaceAnalyzer, Library, ModelError, PhotoError, organize, stream
from edge_runtime.faces.cropping import FaceCropper
from edge_runtime.faces.tracking.live import LiveTracker
from tests.helpers import ALBUM, MAIN, collage, rows, write_video


@pytest.fixture(scope="module")
def clip():
    return list(clips.crossing([clips.head_of(ALBUM / f"{name}.jpg", FaceCropper()) for name in ("biden", "collins")]))


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    with Library(tmp_path_factory.mktemp("library") / "library.db") as library:
        organize(ALBUM, library)
        for face in library.faces():
            if face.photo.endswith(("biden.jpg", "collins.jpg")):
                library.name(face.person, "Joe" if "biden" in face.photo else "Eileen")
        yield library


def alone(name):
    return np.asarray(collage((640, 480), (name, 400, (120, 40))))


@pytest.mark.parametrize(("detector", "step"), [("full", 1), ("short", 1), ("full", 6)])
def test_people_who_cross_keep_their_tracks(clip, detector, step):
    frames = list(stream(clip[::step], detector=detector))
    assert {(face.track, face.gender) for frame in frames for face in frame.faces} in (
        {(1, "male"), (2, "female")},
        {(2, "male"), (1, "female")},
    )
    genders = [[face.gender for face in frames[number // step].faces] for number in (0, 120, 234)]
    assert genders == [["male", "female"], ["female", "male"], ["male", "female"]]
    if step == 1:
        assert clips.switches(frame.faces for frame in frames) == (0, 1)


def test_the_network_runs_only_when_needed_and_ages_are_smooth(clip, monkeypatch):
    analyzer, calls = FaceAnalyzer(model="fast", detector="full"), []
    describe, follower = analyzer.describe, LiveTracker(analyzer)
    monkeypatch.setattr(analyzer, "describe", lambda *given: calls.append(1) or describe(*given))
    faces = [face for number, pixels in enumerate(clip) for face in follower.update(number / 30, pixels)]
    assert len(calls) < len(faces) / 6
    assert np.abs(np.diff([face.age for face in faces[40:] if face.track == 1])).max() < 2


def test_a_cut_to_someone_else_in_the_same_place_is_a_new_track(library):
    frames = stream([alone("biden")] * 20 + [alone("collins")] * 5 + [alone("biden")] * 2, library)
    assert [(face.track, face.name) for frame in frames for face in frame.faces] == (
        [(1, "Joe")] * 20 + [(2, "Eileen")] * 5 + [(1, "Joe")] * 2
    )


def test_names_follow_the_faces(clip, library):
    named = {(face.gender, face.name) for frame in stream(clip[::2], library) for face in frame.faces}
    assert named == {("male", "Joe"), ("female", "Eileen")}
    with pytest.raises(ModelError, match="cannot name anyone"):
        stream(clip, library, model="fast")


def test_an_empty_library_names_no_one(tmp_path):
    with Library(tmp_path / "empty.db") as library:
        assert [face.name for face in next(stream([alone("biden")], library)).faces] == [None]


def test_memory_stays_flat_as_people_come_and_go(library):
    pictures = cycle([alone("biden")] * 5 + [np.zeros((480, 640, 3), np.uint8), alone("collins")])
    frames, held = stream(pictures, library, detector="short"), []
    tracemalloc.start()
    for _ in range(2):
        assert sum(len(frame.faces) for frame in islice(frames, 140)) == 120
        gc.collect()
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[1] - held[0] < 20_000


def test_a_live_source_drops_what_came_while_the_reader_was_busy():
    first_read, all_sent = threading.Event(), threading.Event()

    def camera():
        yield (picture := alone("biden"))
        first_read.wait()
        yield from [picture] * 9
        all_sent.set()

    numbers = []
    for frame in stream(camera(), live=True):
        numbers.append(frame.number)
        first_read.set()
        all_sent.wait()
    assert numbers == [0, 9]


def test_a_camera_is_released_and_its_failure_is_an_error(monkeypatch):
    class Camera:
        frames, released = iter([alone("collins")[..., ::-1].copy()]), False

        def __init__(self, number): ...
        def isOpened(self):
            return True

        def read(self):
            return True, next(self.frames, None)

        def release(self):
            Camera.released = True

    monkeypatch.setattr(cv2, "VideoCapture", Camera)
    frames = stream(0)
    assert np.array_equal(next(frames).pixels, alone("collins"))
    with pytest.raises(PhotoError, match="gives no frames"):
        next(frames)
    assert Camera.released


def test_arrays_of_four_channels_are_taken_and_others_refused():
    picture = alone("collins")
    assert [face.gender for face in next(stream([np.dstack([picture, picture[..., 0] | 255])])).faces] == ["female"]
    with pytest.raises(PhotoError, match="RGB pixels"):
        next(stream([picture[..., 0]]))


@pytest.mark.parametrize("source", ["rtsp://127.0.0.1/", ALBUM / "biden.jpg", ALBUM])
def test_what_is_no_video_is_refused(source):
    with pytest.raises(PhotoError):
        stream(source)


@pytest.mark.parametrize("kind", ["mp4", "avi", "matroska"])
def test_the_command(kinlens, clip, library, tmp_path, kind):
    write_video(tmp_path / "in", list(map(Image.fromarray, clip[:12])), rate=30, kind=kind)
    frames = rows(kinlens("stream", "in", "--library", library.path, "--json", "--output", "out.mp4"))
    assert [(row["frame"], *(face["name"] for face in row["faces"])) for row in frames] == [
        (number, "Joe", "Eileen") for number in range(12)
    ]
    assert all(before["time"] < after["time"] for before, after in pairwise(frames))
    with av.open(tmp_path / "out.mp4") as video:
        assert len(list(video.decode())) == 12
    assert "exists" in kinlens("stream", "in", "--output", "out.mp4").stderr


def test_a_stopped_service_leaves_a_whole_video(clip, tmp_path):
    source = write_video(tmp_path / "in.mp4", list(map(Image.fromarray, clip[:30])), rate=1)
    command = [sys.executable, "-c", MAIN, "stream", source, "--live", "--json", "--output", tmp_path / "out.mp4"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert len(json.loads(process.stdout.readline())["faces"]) == 2
        process.terminate()
    assert process.returncode == 0
    with av.open(tmp_path / "out.mp4") as video:
        assert next(video.decode()).width == 640
