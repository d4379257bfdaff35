"""What every section is given, and how it prints."""

import os
from pathlib import Path
from typing import NamedTuple


class Options(NamedTuple):
    only: str
    seed: int


def published(name: str) -> Path | None:
    """A public table, if RIDGED_REFERENCE_DATA names a folder of them."""
    folder = os.environ.get("RIDGED_REFERENCE_DATA")
    return Path(folder, "tables", name) if folder else None


def show(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def show_head(*cells: str) -> None:
    show(*cells)
    show(*["---"] * len(cells))
