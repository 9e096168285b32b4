"""Escape names for GEDCOM, and back."""

DIVISION_SLASH = "\u2215"  # It looks like the slash, which in GEDCOM encloses a surname.


def escape_name(name: str) -> str:
    """Keep a name's own slashes and at signs from passing for syntax."""
    return name.replace("/", DIVISION_SLASH).replace("@", "@@")


def unescape_name(name: str) -> str:
    """Undo `escape_name`."""
    return name.replace("@@", "@").replace(DIVISION_SLASH, "/")
