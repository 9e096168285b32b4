import av
import numpy as np
import pytest

from edge_runtime.streaming.recorder import Recorder


def test_a_recording_keeps_time_over_dropped_frames(tmp_path):
    with Recorder(tmp_path / "out.mp4", 10) as recorder:
        for time, level in ((0, 0), (0.5, 100), (0.51, 150), (0.7, 200)):
            recorder.write(time, np.full((64, 64, 3), level, np.uint8), [])
    with av.open(tmp_path / "out.mp4") as video:
        levels = [frame.to_ndarray(format="rgb24").mean() for frame in video.decode()]
    assert levels == pytest.approx([0] * 5 + [100, 150, 200], abs=6)
