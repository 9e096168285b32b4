"""Greet whoever comes before a Raspberry Pi's camera module, by their name in the library."""

from itertools import count

from picamera2 import Picamera2

from edge_runtime import Library, stream

with Picamera2() as camera, Library() as library:
    # Picamera2's BGR888 is red first in an array.
    camera.configure(camera.create_video_configuration({"size": (640, 480), "format": "BGR888"}))
    camera.start()
    frames = (camera.capture_array() for _ in count())
    before = set()
    for frame in stream(frames, library, live=True):
        now = {face.name or f"someone of about {face.age // 10 * 10 + 5:.0f}" for face in frame.faces}
        for who in now - before:
            print(f"Hello, {who}", flush=True)
        before = now
