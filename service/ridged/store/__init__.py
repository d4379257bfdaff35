"""Datasets, models and jobs, in SQL and blobs."""

import sys
from contextlib import AbstractContextManager, suppress
from functools import cached_property, partial
from pathlib import Path

from ridged.store import migrations, pairing
from ridged.store.blobs import Blobs, Folder
from ridged.store.bucket import Bucket
from ridged.store.copies import Copies
from ridged.store.database import Database
from ridged.store.datasets import Datasets
from ridged.store.home import Home
from ridged.store.jobs import Jobs
from ridged.store.models import Models
from ridged.store.postgres import Postgres
from ridged.store.records import Location
from ridged.store.schema import identity
from ridged.store.sqlite import Sqlite

_STARTING = "ridged starts"  # a lock's name, which no owner can have


class Store:
    """Each process has its own. It touches nothing until it is used, and threads may share it."""

    def __init__(self, location: Location, quota: int = sys.maxsize) -> None:
        """`quota` is the bytes that one owner may keep."""
        self.location, self._quota = location, quota
        self._home = Home(location.home)
        self._copies = Copies(self._home.copies, location.blob_cache_bytes)

    def start(self) -> None:
        """Create the store or bring it up to date, and clear away what a crash left."""
        self._home.create()
        with self._home.alone():
            pair = partial(pairing.pair, blobs=self._blobs)
            for step in (migrations.make_current, pairing.identify, pair):
                self._database.write(step, lock=_STARTING)
            self._home.sweep()
            self.datasets.sweep()
            self._home.hold_reserve()

    def check(self) -> None:
        """Raises unless the database answers, the blobs can be reached and the folder written."""
        pairing.check(self._database.read(identity.select())[0].id, self._blobs)
        with self.scratch() as folder:
            (folder / "probe").write_bytes(b"probe")

    def tidy_copies(self) -> None:
        """Remove the copies of datasets that were deleted elsewhere, and abandoned downloads."""
        with suppress(BlockingIOError), self._home.alone(wait=False):
            self._home.sweep()
        for dataset_id in self.datasets.unrecorded(self._copies.ids()):
            self._copies.drop(dataset_id)

    @property
    def is_remote(self) -> bool:
        """Whether a call may wait on a network, which an event loop must not."""
        return bool(self.location.database_url or self.location.blob_url)

    def close(self) -> None:
        if "_database" in vars(self):
            self._database.close()

    def scratch(self) -> AbstractContextManager[Path]:
        """A temporary folder. Running out of room inside the block raises `StorageFull`."""
        return self._home.scratch()

    @cached_property
    def datasets(self) -> Datasets:
        return Datasets(self._database, self._blobs, self._home, self._quota)

    @cached_property
    def models(self) -> Models:
        return Models(self._database, self._quota)

    @cached_property
    def jobs(self) -> Jobs:
        return Jobs(self._database, self._quota)

    @cached_property
    def _database(self) -> Database:
        url = self.location.database_url
        return Postgres(url) if url else Sqlite(self._home.database)

    @cached_property
    def _blobs(self) -> Blobs:
        url = self.location.blob_url
        return Bucket(self._home, url, self._copies) if url else Folder(self._home)
