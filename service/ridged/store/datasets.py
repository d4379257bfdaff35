"""Datasets: a row that describes each, and its table among the blobs.

The table is written before its row and deleted after it, so no row ever lacks its table.
A crash in between leaves a table without a row, which `sweep` removes.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import orjson
import sqlalchemy as sa

from ridged.errors import Conflict, NotFound, NotReady, StorageFull, quoted
from ridged.schemas.catalogue import PageQuery
from ridged.schemas.datasets import (
    Conversion,
    DatasetEntry,
    DatasetPage,
    DatasetSummary,
    UploadedFile,
)
from ridged.store.blobs import Blobs
from ridged.store.database import Database
from ridged.store.examples import EXAMPLES, example
from ridged.store.home import Home, needing_room
from ridged.store.quota import check_quota
from ridged.store.records import Dataset, Idempotency, is_id, new_id
from ridged.store.rows import made_before, new_row, page_of, paged
from ridged.store.schema import datasets
from ridged.tables.stored import preview

_IDS_IN_A_QUERY = 500
_IS_THE_ONE = (datasets.c.owner == sa.bindparam("owner")) & (datasets.c.id == sa.bindparam("id"))
_ORIGIN = sa.select(datasets.c.sha256, datasets.c.read_as).where(_IS_THE_ONE)


class Datasets:
    def __init__(self, database: Database, blobs: Blobs, home: Home, quota: int) -> None:
        self._database, self._blobs, self._home, self._quota = database, blobs, home, quota

    def add(
        self,
        owner: str,
        table: Path,
        file: UploadedFile,
        conversion: Conversion,
        idempotency: Idempotency | None,
    ) -> str:
        """Keep the table in a scratch folder, which is moved, and give the dataset's id."""
        dataset_id, kept = new_id("ds"), None
        size = sum(part.stat().st_size for part in table.iterdir())

        def insert(connection: sa.Connection) -> str:
            if earlier := made_before(connection, datasets, owner, idempotency):
                return str(earlier.id)
            check_quota(connection, owner, size, self._quota)
            row = new_row(dataset_id, owner, idempotency, size) | _described(file, conversion)
            connection.execute(datasets.insert(), row)
            return dataset_id

        with needing_room(), self._home.unswept():
            try:
                self._blobs.put(dataset_id, table)
                return (kept := self._database.write(insert, lock=owner))
            except NotReady:  # the row may have been committed all the same; a sweep will see
                kept = dataset_id
                raise
            finally:
                if kept != dataset_id:
                    self._blobs.delete(dataset_id)

    def added_before(self, owner: str, idempotency: Idempotency) -> str | None:
        with self._database.reading() as connection:
            row = made_before(connection, datasets, owner, idempotency)
        return row.id if row else None

    def open(self, owner: str, dataset_id: str) -> Dataset:
        if dataset_id in EXAMPLES:
            return example(dataset_id)[1]
        sha256, read_as = self._origin(owner, dataset_id)
        try:
            table = self._blobs.open(dataset_id)
        except FileNotFoundError:
            self._origin(owner, dataset_id)  # deleted just now, or else the store is damaged
            raise
        return Dataset(dataset_id, table, sha256, orjson.loads(read_as))

    def summary(self, owner: str, dataset_id: str) -> DatasetSummary:
        entry, table = self._find(owner, dataset_id), self.open(owner, dataset_id).table
        contents = {"columns": table.fields, "preview": preview(table)}
        return DatasetSummary.model_validate(dict(entry) | contents)

    def page(self, owner: str, query: PageQuery) -> DatasetPage:
        """The owner's own datasets, and after them the examples."""
        examples = [example(dataset_id)[0] for dataset_id in EXAMPLES]
        if query.cursor in EXAMPLES:
            entries = examples[list(EXAMPLES).index(query.cursor) + 1 :]
        else:
            rows = self._database.read(paged(datasets.select(), datasets, owner, query))
            entries = [*map(_entry, rows), *examples]
        return DatasetPage(**page_of(entries, query))

    def delete(self, owner: str, dataset_id: str) -> None:
        if dataset_id in EXAMPLES:
            raise Conflict(f"{dataset_id} is built in and takes no space. It cannot be deleted.")
        try:
            self._delete_row(owner, dataset_id)
        except StorageFull:
            self._home.release_reserve()
            self._delete_row(owner, dataset_id)
        self._blobs.delete(dataset_id)
        self._home.hold_reserve()

    def sweep(self) -> None:
        """Remove the tables that have no row. If they lie in the home, the caller is `alone`."""
        for key in self.unrecorded(self._blobs.settled()):
            self._blobs.delete(key)

    def unrecorded(self, keys: Iterable[str]) -> set[str]:
        """The ids among `keys` that no dataset has."""
        ids, recorded = [key for key in keys if is_id("ds", key)], set[str]()
        for start in range(0, len(ids), _IDS_IN_A_QUERY):
            among = datasets.c.id.in_(ids[start : start + _IDS_IN_A_QUERY])
            recorded |= {
                row.id for row in self._database.read(sa.select(datasets.c.id).where(among))
            }
        return set(ids) - recorded

    def _delete_row(self, owner: str, dataset_id: str) -> None:
        deletion = datasets.delete().filter_by(owner=owner, id=_checked(dataset_id))
        if not self._database.change(deletion):
            raise _no_dataset(dataset_id)

    def _find(self, owner: str, dataset_id: str) -> DatasetEntry:
        if dataset_id in EXAMPLES:
            return example(dataset_id)[0]
        query = datasets.select().filter_by(owner=owner, id=_checked(dataset_id))
        if rows := self._database.read(query):
            return _entry(rows[0])
        raise _no_dataset(dataset_id)

    def _origin(self, owner: str, dataset_id: str) -> tuple[str, str]:
        if row := self._database.look_up(_ORIGIN, {"owner": owner, "id": _checked(dataset_id)}):
            return row[0], row[1]
        raise _no_dataset(dataset_id)


def _described(file: UploadedFile, conversion: Conversion) -> dict[str, Any]:
    return {
        "file_name": file.name,
        "file_size": file.size,
        "sha256": file.sha256,
        "row_count": conversion.rows,
        "column_count": conversion.column_count,
        "read_as": conversion.read_as.model_dump_json(),
        "warnings": orjson.dumps(conversion.model_dump()["warnings"]).decode(),
    }


def _entry(row: sa.Row[Any]) -> DatasetEntry:
    return DatasetEntry(
        id=row.id,
        rows=row.row_count,
        column_count=row.column_count,
        read_as=orjson.loads(row.read_as),
        warnings=orjson.loads(row.warnings),
        file=UploadedFile(name=row.file_name, size=row.file_size, sha256=row.sha256),
        created_at=row.created_at,
    )


def _checked(dataset_id: str) -> str:
    """Drivers choke on some texts, and none of those is an id."""
    if not is_id("ds", dataset_id):
        raise _no_dataset(dataset_id)
    return dataset_id


def _no_dataset(dataset_id: str) -> NotFound:
    return NotFound(
        f"There is no dataset {quoted(dataset_id)}. GET /v1/datasets lists yours, "
        "and POST /v1/datasets uploads one."
    )
