"""The library's SQLite file. This is the only package that holds SQL."""
