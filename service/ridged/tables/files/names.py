"""Give each column a name of its own."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

# What R and pandas call the column of row names, when they call it anything.
_INDEX = re.compile(r"|Unnamed: 0(\.\d+)?|__index_level_\d+__|row\.?names", re.IGNORECASE)


def tidy(name: str) -> str:
    """A name that was wrapped or padded is the same name."""
    return unicodedata.normalize("NFC", " ".join(name.replace("\ufeff", "").split()))


def is_index(name: str, position: int) -> bool:
    return bool(_INDEX.fullmatch(name)) and (bool(name) or position == 0)


def distinct(names: Sequence[str], *, has_header: bool) -> list[str]:
    """A blank becomes `x3` after its position and a repeat `age_2`, sparing the names in use."""
    own, given, repeats = set(names), dict[str, None](), Counter[str]()
    for position, name in enumerate(names):
        stem = name or ("row_name" if has_header and position == 0 else f"x{position}")
        candidate = stem
        while candidate in given or (candidate != name and candidate in own):
            repeats[stem] += 1
            candidate = f"{stem}_{repeats[stem] + 1}"
        given[candidate] = None
    return list(given)
