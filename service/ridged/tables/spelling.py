"""What a label stands for, however it is spelled."""

import math
import re
from collections.abc import Sequence

from ridged.tables.columns import Label
from ridged.tables.files.dates import as_iso
from ridged.tables.files.kinds import MARKERS, Kind, kind_of_text

_MISSING = frozenset(["", *map(str.lower, MARKERS)])
_INITIALS = {"true": "Tt", "false": "Ff"}
_NUMBER = re.compile(r"[+-]?(\d{1,40}(?P<fraction>\.\d*)?|\.\d+)(?P<power>[eE][+-]?\d+)?", re.ASCII)


def meaning(label: Label) -> str | float:
    """`020`, `"20"` and `20.0` have one meaning, and so have `TRUE` and `true`."""
    if isinstance(label, bool):
        return "true" if label else "false"
    if not isinstance(label, str):
        return label
    text = label.strip()
    if number := _NUMBER.fullmatch(text):
        value = int(text) if number[1].isdigit() and not number["power"] else float(text)
        return value if math.isfinite(value) else text
    return lower if (lower := text.lower()) in ("true", "false") else text


def spelled(label: Label) -> str:
    """As it appears in a feature's name."""
    if isinstance(label, float) and label.is_integer() and abs(label) <= 2**53:
        return str(int(label))
    return str(label).lower() if isinstance(label, bool) else str(label)


def as_number(cell: object) -> float | None:
    """NaN for a marker of a missing value, and None for what is no finite number."""
    if isinstance(cell, str) and is_missing_marker(cell):
        return math.nan
    value = meaning(cell) if isinstance(cell, Label) else ""
    return None if isinstance(value, str) or abs(value) > 1.797e308 else float(value)


def is_missing_marker(label: Label) -> bool:
    return isinstance(label, str) and label.strip().lower() in _MISSING


def is_moment(label: object) -> bool:
    return isinstance(label, str) and Kind.DATE <= kind_of_text(label) < Kind.HOUR_FIRST


def are_verbatim(levels: Sequence[Label | None]) -> bool:
    """Whether a file's cells match these as they are written. Booleans, numbers and dates are
    respelled when a file is read: `T`, `1,5` and `13/02/2024` are not the levels they became."""
    return any(isinstance(level, str) and as_iso(level, "day") != level for level in levels)


class Lookup:
    """Finds a label among levels: as it is spelled, or else by its meaning."""

    def __init__(self, levels: Sequence[Label]) -> None:
        pairs = list(enumerate(levels))
        self._texts = {level: index for index, level in pairs if isinstance(level, str)}
        self._meanings = {meaning(level): index for index, level in reversed(pairs)}
        lettered = self._texts.keys() == {"T", "F"}
        for word, initials in _INITIALS.items():
            if lettered:
                self._meanings[word] = self._texts[initials[0]]
            elif word in self._meanings:
                self._meanings = dict.fromkeys(initials, self._meanings[word]) | self._meanings

    def find(self, label: Label) -> int | None:
        if isinstance(label, str) and label in self._texts:
            return self._texts[label]
        return self._meanings.get(meaning(label))
