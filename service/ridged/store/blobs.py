"""Where the files of stored tables lie. Each table is a flat folder, named by its dataset's id."""

import shutil
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from pathlib import Path

import obstore.store

from ridged.store.home import Home, sync

# No lock reaches across machines, so only age tells a leftover from another server's upload.
_LONGEST_UPLOAD = timedelta(days=1)


class Folder:
    """Tables on this machine's disk, which are mapped where they lie."""

    def __init__(self, home: Home) -> None:
        self._home = home

    def put(self, key: str, source: Path) -> None:
        """Take a scratch folder's files, for good."""
        sync(*source.iterdir(), source)
        source.rename(self._home.datasets / key)
        sync(self._home.datasets)

    def local(self, key: str) -> Path:
        return self._home.datasets / key

    def delete(self, key: str) -> None:
        """Whoever has the files mapped keeps them until they are done."""
        shutil.rmtree(self._home.datasets / key, ignore_errors=True)

    def check(self) -> None:
        self._home.datasets.stat()

    def settled(self) -> Iterable[str]:
        """The keys that no other machine can still be about to record."""
        return [folder.name for folder in self._home.datasets.iterdir()]


class Bucket(Folder):
    """Tables in an object store. The folder holds copies of those that were used here."""

    def __init__(self, home: Home, url: str) -> None:
        super().__init__(home)
        self._objects = obstore.store.from_url(url)

    def put(self, key: str, source: Path) -> None:
        for file in source.iterdir():
            self._objects.put(f"{key}/{file.name}", file)
        super().put(key, source)

    def local(self, key: str) -> Path:
        folder = super().local(key)
        if not folder.exists():
            self._copy_here(key)
        return folder

    def delete(self, key: str) -> None:
        self._objects.delete(self._paths(key))
        super().delete(key)

    def settled(self) -> Iterable[str]:
        before = datetime.now(UTC) - _LONGEST_UPLOAD
        old = (item for item in self._objects.list().collect() if item["last_modified"] < before)
        return {item["path"].partition("/")[0] for item in old}

    def check(self) -> None:
        self._paths("probe")

    def _paths(self, key: str) -> list[str]:
        return [item["path"] for item in self._objects.list(key).collect()]

    def _copy_here(self, key: str) -> None:
        with self._home.scratch() as scratch:
            (copy := scratch / key).mkdir()
            for path in self._paths(key):
                with (copy / Path(path).name).open("wb") as file:
                    file.writelines(self._objects.get(path))
            try:
                super().put(key, copy)
            except OSError:
                if not super().local(key).exists():  # or else another process was first
                    raise
