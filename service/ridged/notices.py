"""Warnings that travel with an answer. A warning informs; it never excuses a wrong number."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ridged.errors import quoted

_MOST_COLUMNS = 20


@dataclass(frozen=True)
class Notice:
    code: str
    message: str
    column: str | None = None
    count: int | None = None


def per_column(
    code: str, columns: Sequence[tuple[str, int | None]], message: Callable[[str], str]
) -> list[Notice]:
    """A notice for each of the first few (name, count) pairs, and one for all the others."""
    first, others = columns[:_MOST_COLUMNS], len(columns) - _MOST_COLUMNS
    notices = [Notice(code, message(quoted(name)), name, count) for name, count in first]
    if others > 0:
        notices.append(Notice(code, f"The same holds for {others:,} more columns.", count=others))
    return notices
