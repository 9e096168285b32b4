"""A library of an album's faces and people. `library.Library` is its door, and `records` is what comes out of it."""
