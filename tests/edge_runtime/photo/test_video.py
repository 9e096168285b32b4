from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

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


@pytest.mark.parametrize(
    ("kind", "codec"),
    [
        ("3gp", "mpeg4"),
        ("asf", "wmv2"),
        ("avi", "mpeg4"),
        ("matroska", "libx264"),
        ("mpeg", "mpeg2video"),
        ("mpegts", "libx264"),
        ("vob", "mpeg2video"),
    ],
)
@pytest.mark.parametrize("name", ["clip", "clip.m2ts"])  # By this name, a transport stream is written as AVCHD.
def test_the_containers_of_camcorders_and_phones(tmp_path, kind, codec, name):
    path = write_video(tmp_path / name, [FRAME] * 30, rate=25, kind=kind, codec=codec)
    times, frames = zip(*Video(path).frames(0.4), strict=True)
    assert times == pytest.approx([0, 0.4, 0.8], abs=0.25)
    assert np.abs(frames[1] - np.asarray(FRAME, float)).mean() < 8
    assert Video(path).damage is None


def test_the_time_of_joined_recordings_runs_on(tmp_path):
    path = write_video(tmp_path / "a.mts", [FRAME] * 50, rate=25, kind="mpegts", codec="mpeg2video")
    path.write_bytes(path.read_bytes() * 2)
    assert [time for time, _ in Video(path).frames(1)] == pytest.approx([0, 1, 2, 3], abs=0.1)


@pytest.mark.parametrize(("stored_size", "aspect"), [((80, 128), 2), ((160, 64), Fraction(1, 2))])
def test_pixels_are_made_square(tmp_path, stored_size, aspect):
    ((_, frame),) = Video(write_video(tmp_path / "a.mp4", [FRAME.resize(stored_size)], aspect=aspect)).frames(1)
    assert np.abs(frame - np.asarray(FRAME, float)).mean() < 8


def test_an_interlaced_frame_shows_one_moment(tmp_path):
    woven = np.array(FRAME)
    woven[1::2] = np.roll(woven[1::2], 30, axis=1)
    with av.open(path := tmp_path / "tape.mpg", "w") as container:
        stream = container.add_stream("mpeg2video", 25, {"flags": "+ildct+ilme"}, bit_rate=8_000_000)
        stream.codec_context.width, stream.codec_context.height = FRAME.size
        fields = av.filter.Graph()
        source = fields.add_buffer(width=160, height=128, format="rgb24", time_base=Fraction(1, 25))
        fields.link_nodes(source, fields.add("setfield", "tff"), fields.add("buffersink")).configure()
        for _ in range(3):
            fields.push(av.VideoFrame.from_image(Image.fromarray(woven)))
            container.mux(stream.encode(fields.pull().reformat(format="yuv420p")))
        container.mux(stream.encode())
    ((_, frame),) = Video(path).frames(1)
    assert np.abs(frame - np.asarray(FRAME, float)).mean() < np.abs(woven - np.asarray(FRAME, float)).mean() / 2


@pytest.mark.parametrize("kind", ["avi", "matroska"])
def test_a_truncated_video_says_so_and_gives_its_start(tmp_path, kind):
    path = write_video(tmp_path / "cut", [FRAME.rotate(angle) for angle in range(60)], kind=kind)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert "the end of this video is missing" in Video(path).damage
    assert len(list(Video(path).frames(1))) in (3, 4)


@pytest.mark.parametrize("encoder", ["x264", "x265"])
def test_stretches_start_at_key_frames_and_hold_the_rest(tmp_path, encoder):
    greys = [Image.new("RGB", (64, 64), (2 * n,) * 3) for n in range(125)]
    options = {f"{encoder}-params": "keyint=25:scenecut=0"}
    video = Video(write_video(tmp_path / "a.mp4", greys, rate=25, codec=f"lib{encoder}", options=options))
    frames = [
        [(stretch.time, stretch.pixels), *(stretch.rest() if stretch.rest else ())] for stretch in video.stretches(0.4)
    ]
    assert [stretch[0][0] for stretch in frames[:5]] == pytest.approx([0, 1, 2, 3, 4])
    assert all(len(stretch) > 1 for stretch in frames[:4])
    for time, pixels in (frame for stretch in frames for frame in stretch):
        assert pixels.mean() == pytest.approx(50 * time, abs=3)


def test_rare_key_frames_leave_nothing_out(tmp_path):
    video = Video(write_video(tmp_path / "a.mp4", [FRAME] * 50, options={"g": "20"}))
    assert [stretch.time for stretch in video.stretches(0.5)] == pytest.approx(np.arange(10) / 2)


@needs_shared
def test_an_iphone_live_photo():
    assert not is_video(SHARED / "formats/pigallery2/live_photo/IMG_7943.HEIC")
    video = Video(SHARED / "formats/pigallery2/live_photo/IMG_7943_HEVC.MOV")
    assert len(list(video.frames(0.4))) > 1
    assert video.taken.source == "video"
