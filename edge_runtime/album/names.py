"""Clean and check people's names, as users type them and files give them."""

import unicodedata

MAX_NAME_LENGTH = 200  # Characters. It is far above any real name.
UNPRINTABLE_CATEGORIES = ("Cc", "Cs")  # Control characters and lone surrogates.
NONCHARACTERS = "\ufffe\uffff"  # XML cannot hold these.


def normalise_name(name: str) -> str:
    """Collapse white space, and compose accents (NFC), so that names that look the same are the same."""
    return unicodedata.normalize("NFC", " ".join(name.split()))


def is_name(name: str) -> bool:
    """Tell whether a normalised name is safe to store, print and export."""
    unfit = any(unicodedata.category(letter) in UNPRINTABLE_CATEGORIES or letter in NONCHARACTERS for letter in name)
    return 0 < len(name) <= MAX_NAME_LENGTH and not unfit
