"""Where the files of stored tables lie. Each table is a flat folder, named by its dataset's id."""

import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Protocol

from ridged.store.home import Home, sync
from ridged.tables.stored import open_table
from ridged.tables.table import Table

LABEL = "store.id"  # beside the tables: the id of the database that lists them


class Blobs(Protocol):
    def put(self, key: str, source: Path) -> None:
        """Take a scratch folder's files, for good."""

    def open(self, key: str) -> Table:
        """Raises `FileNotFoundError` if any of it is missing."""

    def delete(self, key: str) -> None:
        """Whoever has the table open keeps it until they are done."""

    def settled(self) -> Iterable[str]:
        """The keys that no other machine can still be about to record."""

    def label(self) -> str | None: ...

    def set_label(self, label: str) -> None: ...


class Folder:
    """Tables on this machine's disk, which are mapped where they lie."""

    def __init__(self, home: Home) -> None:
        self._tables = home.datasets

    def put(self, key: str, source: Path) -> None:
        sync(*source.iterdir(), source)
        source.rename(self._tables / key)
        sync(self._tables)

    def open(self, key: str) -> Table:
        return open_table(self._tables / key)

    def delete(self, key: str) -> None:
        shutil.rmtree(self._tables / key, ignore_errors=True)

    def settled(self) -> Iterable[str]:
        return [folder.name for folder in self._tables.iterdir()]

    def label(self) -> str | None:
        file = self._tables / LABEL
        return (file.exists() and file.read_text()) or None  # a crash may have left it empty

    def set_label(self, label: str) -> None:
        (self._tables / LABEL).write_text(label)
        sync(self._tables / LABEL, self._tables)
