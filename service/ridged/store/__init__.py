"""Datasets, models and jobs, in SQL and blobs."""

import sys
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path

from ridged.store import migrations
from ridged.store.blobs import Bucket, Folder
from ridged.store.database import Database
from ridged.store.datasets import Datasets
from ridged.store.home import Home
from ridged.store.jobs import Jobs
from ridged.store.models import Models
from ridged.store.records import Dataset, Idempotency, Location, ModelRef


class Store:
    """Each process has its own. It touches nothing until it is used, and threads may share it."""

    def __init__(self, location: Location, quota: int = sys.maxsize) -> None:
        """`quota` is the bytes that one owner may keep."""
        self.location, self._quota = location, quota
        self._home = Home(location.home)

    def start(self) -> None:
        """Create the store or bring it up to date, and clear away what a crash left."""
        self._home.create()
        with self._home.alone():
            self._database.write(migrations.make_current)
            self._home.sweep()
            self.datasets.sweep()
            self._home.hold_reserve()

    def check(self) -> None:
        """Raises unless the database answers, the blobs can be reached and the folder written."""
        self.datasets.check()
        with self.scratch() as folder:
            (folder / "probe").write_bytes(b"probe")

    def close(self) -> None:
        if "_database" in vars(self):
            self._database.close()

    def scratch(self) -> AbstractContextManager[Path]:
        """A temporary folder. Running out of room inside the block raises `StorageFull`."""
        return self._home.scratch()

    def open_dataset(self, owner: str, dataset_id: str) -> Dataset:
        return self.datasets.open(owner, dataset_id)

    def save_model(
        self,
        owner: str,
        document: bytes,
        *,
        family: str,
        name: str | None,
        promote: bool,
        idempotency: Idempotency | None,
    ) -> ModelRef:
        return self.models.save(
            owner, document, family=family, name=name, promote=promote, idempotency=idempotency
        )

    def resolve_model(self, owner: str, ref: str) -> ModelRef:
        """An id, `churn` (the live version) or `churn@3`. It is quick enough for an event loop."""
        return self.models.resolve(owner, ref)

    def model_document(self, model_id: str) -> bytes:
        return self.models.document(model_id)

    @cached_property
    def datasets(self) -> Datasets:
        url = self.location.blob_url
        blobs = Bucket(self._home, url) if url else Folder(self._home)
        return Datasets(self._database, blobs, self._home, self._quota)

    @cached_property
    def models(self) -> Models:
        return Models(self._database, self._quota)

    @cached_property
    def jobs(self) -> Jobs:
        return Jobs(self._database, self._quota)

    @cached_property
    def _database(self) -> Database:
        return Database(self.location.database_url, self._home.database)
