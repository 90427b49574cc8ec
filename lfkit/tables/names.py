"""Column names, compared without regard to letter case and punctuation."""

import re
import unicodedata
from functools import lru_cache


def name_words(name: str) -> list[str]:
    """The words of a column's name.

    Examples
    --------
    >>> name_words("homePhone_No.")
    ['home', 'phone', 'no']
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name)).casefold()
    # Not by \w, which leaves out the vowel signs of Thai and Hindi.
    return "".join(letter if unicodedata.category(letter)[0] in "LMN" else " " for letter in spaced).split()


@lru_cache(2**15)  # wide tables compare each name with every other
def fold_name(name: str) -> str:
    """What the spellings of one name have in common. A name of signs alone stays as it is.

    Examples
    --------
    >>> fold_name("Left Id"), fold_name("left_id"), fold_name("#")
    ('leftid', 'leftid', '#')
    """
    return "".join(name_words(name)) or name
