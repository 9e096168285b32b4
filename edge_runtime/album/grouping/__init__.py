"""Grouping faces into people. Only `update` touches the database; the rest are functions of arrays and records."""
