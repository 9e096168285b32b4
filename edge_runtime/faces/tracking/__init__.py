"""Following faces from frame to frame, in video files and in live streams."""
