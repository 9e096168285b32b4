"""Name the shipped face models. This module imports nothing, so that the command line can use it as it starts."""

DEFAULT_TIER = "default"  # The more accurate one, for albums.
FAST_TIER = "fast"  # For streams and slow devices.
TIERS = (DEFAULT_TIER, FAST_TIER)
