"""This machine's copies of tables that lie in a bucket, for fits to map into memory.

Processes share them without a lock: a copy appears whole, and one that lacks a file is absent.
"""

import errno
import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

from ridged.store.home import sync
from ridged.store.records import is_id
from ridged.tables.stored import open_table
from ridged.tables.table import Table


class Copies:
    def __init__(self, folder: Path, most_bytes: int) -> None:
        self._folder, self._most_bytes = folder, most_bytes

    def ids(self) -> list[str]:
        return [copy.name for copy in self._folder.iterdir() if is_id("ds", copy.name)]

    def open(self, key: str) -> Table | None:
        with suppress(FileNotFoundError):
            _mark_used(self._folder / key)
            return open_table(self._folder / key)
        return None

    def keep(self, key: str, source: Path) -> None:
        """Take a scratch folder. The copies that were used longest ago make room for it."""
        sync(*source.iterdir(), source)
        _mark_used(source)
        self._make_room(_size(source), key)
        try:
            source.rename(self._folder / key)
        except OSError as error:
            if error.errno != errno.ENOTEMPTY:  # or else another process was first
                raise

    def drop(self, key: str) -> None:
        shutil.rmtree(self._folder / key, ignore_errors=True)

    def _make_room(self, taken: int, newcomer: str) -> None:
        self.drop(newcomer)  # a crash may have left a part of it
        copies = []
        for key in self.ids():
            with suppress(FileNotFoundError):
                copy = self._folder / key
                copies.append((copy.stat().st_mtime_ns, _size(copy), key))
        for _, size, key in sorted(copies, reverse=True):
            if (taken := taken + size) > self._most_bytes:
                self.drop(key)


def _mark_used(copy: Path) -> None:
    os.utime(copy, ns=(time.time_ns(),) * 2)  # the kernel's own stamp is coarser


def _size(copy: Path) -> int:
    return sum(file.stat().st_size for file in copy.iterdir())
