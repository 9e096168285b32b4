"""Live streams: their sources, their tracked and named frames, the events in them, and recording them."""
