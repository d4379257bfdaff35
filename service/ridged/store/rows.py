"""What all kept things share: how a row begins, is found again by its key, and is paged."""

from collections.abc import Sequence
from datetime import UTC, datetime
from hashlib import sha256
from typing import Any

import sqlalchemy as sa

from ridged.errors import Conflict, quoted
from ridged.schemas.catalogue import ModelEntry, PageQuery
from ridged.schemas.datasets import DatasetEntry
from ridged.schemas.jobs import Job
from ridged.store.records import Idempotency


def new_row(row_id: str, owner: str, idempotency: Idempotency | None, size: int) -> dict[str, Any]:
    return {
        "id": row_id,
        "owner": owner,
        "created_at": datetime.now(UTC),
        "size": size,
        "idempotency_key": idempotency and _stored_key(idempotency),
        "idempotency_digest": idempotency and idempotency.digest,
    }


def made_before(
    connection: sa.Connection, table: sa.Table, owner: str, idempotency: Idempotency | None
) -> sa.Row[Any] | None:
    """The row that an earlier call with this key made."""
    if idempotency is None:
        return None
    query = table.select().filter_by(owner=owner, idempotency_key=_stored_key(idempotency))
    row = connection.execute(query).first()
    if row and row.idempotency_digest != idempotency.digest:
        raise Conflict(
            f"The Idempotency-Key {quoted(idempotency.key)} was used for a different request, "
            f"which made {row.id}. Repeat that request exactly, or send a new key."
        )
    return row


def paged(query: sa.Select[Any], table: sa.Table, owner: str, page: PageQuery) -> sa.Select[Any]:
    """A page of the owner's rows and one more, which shows whether another page follows."""
    if page.cursor:
        query = query.where(table.c.id < page.cursor)
    return query.where(table.c.owner == owner).order_by(table.c.id.desc()).limit(page.limit + 1)


def page_of(entries: Sequence[DatasetEntry | ModelEntry | Job], page: PageQuery) -> dict[str, Any]:
    items = entries[: page.limit]
    return {"items": items, "next_cursor": items[-1].id if len(entries) > len(items) else None}


def _stored_key(idempotency: Idempotency) -> str:
    """Short enough for an index, whatever the caller sent."""
    return sha256(idempotency.key.encode()).hexdigest()
