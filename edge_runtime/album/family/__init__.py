"""Suggesting and checking family trees. Only `queries` touches the database; the rest work on arrays and records."""
