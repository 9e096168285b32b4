"""People's names, as users type them and files give them."""

import unicodedata

from edge_runtime.album.database import Database

LONGEST_NAME = 200


def tidied(name: str) -> str:
    return unicodedata.normalize("NFC", " ".join(name.split()))


def is_name(name: str) -> bool:
    unfit = any(unicodedata.category(letter) in ("Cc", "Cs") or letter in "\ufffe\uffff" for letter in name)
    return 0 < len(name) <= LONGEST_NAME and not unfit


def called(database: Database, name: str) -> list[int]:
    """Everyone with this name, in any letter case."""
    wanted = tidied(name).casefold()
    named = database.run("SELECT id, name FROM people WHERE name IS NOT NULL AND became IS NULL")
    return [person for person, theirs in named if theirs.casefold() == wanted]
