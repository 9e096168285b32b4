"""The album in a browser."""
