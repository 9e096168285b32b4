"""The layers of our networks: reading published ones, reshaping them, and saving the result."""
