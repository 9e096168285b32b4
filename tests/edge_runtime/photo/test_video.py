import numpy as np
import pytest

from edge_runtime import PhotoError
from edge_runtime.photo.dates import Taken
from edge_runtime.photo.video import Video, is_video
from tests.helpers import SHARED, head, needs_shared, write_video

FRAME = head("collins", 160).crop((0, 0, 160, 128))


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_frames_come_upright_at_the_interval(tmp_path, rotation):
    path = write_video(tmp_path / "vidéo %d.mp4", [FRAME.rotate(-rotation, expand=True)] * 12, rotation=rotation)
    times, frames = zip(*Video(path).frames(0.5), strict=True)
    assert times == pytest.approx([0, 0.5, 1])
    assert np.abs(frames[1] - np.asarray(FRAME, float)).mean() < 8


def test_recording_time(tmp_path):
    dated = write_video(tmp_path / "a.mp4", [FRAME], creation_time="2018-07-08T09:10:11Z")
    assert Video(dated).taken == Taken("2018-07-08T09:10:11", "video")
    assert Video(write_video(tmp_path / "b.mp4", [FRAME])).taken is None


def test_only_real_videos_reach_the_decoder(tmp_path):
    (playlist := tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile a.mp4\n")
    assert not is_video(playlist)
    (cut := tmp_path / "cut.mp4").write_bytes(write_video(tmp_path / "a.jpg", [FRAME] * 5).read_bytes()[:500])
    assert is_video(tmp_path / "a.jpg")
    with pytest.raises(PhotoError, match="no frame"):
        list(Video(cut).frames(1))


@needs_shared
def test_an_iphone_live_photo():
    assert not is_video(SHARED / "formats/pigallery2/live_photo/IMG_7943.HEIC")
    video = Video(SHARED / "formats/pigallery2/live_photo/IMG_7943_HEVC.MOV")
    assert len(list(video.frames(0.4))) > 1
    assert video.taken.source == "video"
