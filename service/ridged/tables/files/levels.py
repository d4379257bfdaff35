"""Watch the values of a text column go by, in little memory."""

import re

import numpy as np
import pyarrow as pa

from ridged.compute.arrays import Indices

_MOST_LEVELS = 1000
_is_measure = re.compile(r"[-+]?\d[\d.,]*(?: [^\d\s]{1,8}|[a-z°][^\d\s]{0,3})[23]?").fullmatch
_SUBTOTAL = re.compile(r"(?:sub-? ?|grand )total:?|(.+) (?:sub)?total:?|(?:sub)?total:? (.+)", re.I)


class Levels:
    def __init__(self) -> None:
        self._hashes: list[Indices] | None = []  # given up at the first repeat
        self._levels: set[str] = set()  # the first ones

    def add(self, texts: pa.Array) -> None:
        filled = texts.drop_null()
        levels = filled.unique()
        if len(self._levels) < _MOST_LEVELS:
            self._levels.update(levels[:_MOST_LEVELS].to_pylist())
        if len(levels) < len(filled):
            self._hashes = None
        elif self._hashes is not None:
            self._hashes.append(np.fromiter(map(hash, levels.to_pylist()), np.intp, len(levels)))

    def name_the_rows(self, rows: int) -> bool:
        """Whether most rows have a value, and no two the same."""
        if not self._hashes:
            return False
        hashes = np.concatenate(self._hashes)
        hashes.sort()
        return 2 * len(hashes) > rows and bool((hashes[1:] != hashes[:-1]).all())

    def with_units(self) -> str | None:
        """An example, if most of many levels are like `12 kg`."""
        measures = sorted(filter(_is_measure, self._levels))
        return measures[0] if 2 * len(measures) > len(self._levels) > 2 else None

    def subtotal(self) -> str | None:
        """A level such as `Subtotal`, or `East Total` beside `East`."""
        for level in sorted(self._levels):
            if (parts := _SUBTOTAL.fullmatch(level)) and {*parts.groups()} - {None} <= self._levels:
                return level
        return None

    def alike(self) -> tuple[str, str] | None:
        """Two levels that differ only in letter case."""
        seen: dict[str, str] = {}
        for level in sorted(self._levels):
            if (earlier := seen.setdefault(level.casefold(), level)) != level:
                return earlier, level
        return None
