"""Saved models: their documents, names and versions."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import sqlalchemy as sa

from ridged.errors import Conflict, NotFound, quoted
from ridged.schemas.catalogue import NAME, ModelEntry, ModelPage, ModelQuery
from ridged.store.database import Database
from ridged.store.quota import check_quota
from ridged.store.records import Idempotency, ModelRef, new_id
from ridged.store.rows import made_before, new_row, page_of, paged
from ridged.store.schema import model_documents, model_names, models

_LookUp = Callable[[sa.Select[Any], dict[str, Any]], Sequence[Any] | None]

_REF = re.compile(rf"(?P<id>mod_\w+)|(?P<name>{NAME})(@(?P<version>\d{{1,9}}))?", re.ASCII)

_IS_LIVE = models.c.version == model_names.c.live_version
_ENTRIES = sa.select(models, sa.func.coalesce(_IS_LIVE, False).label("live")).outerjoin(model_names)
_OWNED = sa.select(models.c.id, models.c.name, models.c.version).where(
    models.c.owner == sa.bindparam("owner")
)
_NAMED = _OWNED.where(models.c.name == sa.bindparam("name"))
_BY_ID = _OWNED.where(models.c.id == sa.bindparam("id"))
_BY_VERSION = _NAMED.where(models.c.version == sa.bindparam("version"))
_BY_NAME = _NAMED.join(model_names).where(_IS_LIVE)
_DOCUMENT = sa.select(model_documents.c.document).where(model_documents.c.id == sa.bindparam("id"))


class Models:
    def __init__(self, database: Database, quota: int) -> None:
        self._database, self._quota = database, quota

    def save(
        self,
        owner: str,
        document: bytes,
        *,
        family: str,
        name: str | None,
        promote: bool,
        idempotency: Idempotency | None,
    ) -> ModelRef:
        def insert(connection: sa.Connection) -> ModelRef:
            if earlier := made_before(connection, models, owner, idempotency):
                return ModelRef(earlier.id, earlier.name, earlier.version)
            check_quota(connection, owner, len(document), self._quota)
            version = None if name is None else _next_version(connection, owner, name, promote)
            row = new_row(model_id := new_id("mod"), owner, idempotency, len(document))
            row.update(name=name, version=version, family=family)
            connection.execute(models.insert(), row)
            connection.execute(model_documents.insert(), {"id": model_id, "document": document})
            return ModelRef(model_id, name, version)

        self._database.check_fits(document)
        return self._database.write(insert, lock=owner)

    def resolve(self, owner: str, ref: str) -> ModelRef:
        return _resolve(self._database.look_up, owner, ref)

    def document(self, model_id: str) -> bytes:
        if row := self._database.look_up(_DOCUMENT, {"id": model_id}):
            return bytes(row[0])
        raise _no_model(model_id)

    def page(self, owner: str, query: ModelQuery) -> ModelPage:
        entries = _ENTRIES.where(models.c.name == query.name) if query.name else _ENTRIES
        rows = self._database.read(paged(entries, models, owner, query))
        return ModelPage(**page_of([ModelEntry.model_validate(row) for row in rows], query))

    def promote(self, owner: str, name: str, version: int) -> ModelEntry:
        def update(connection: sa.Connection) -> ModelEntry:
            model = _resolve(_within(connection), owner, f"{name}@{version}")
            connection.execute(_update_name(owner, name, live_version=version))
            entry = connection.execute(_ENTRIES.where(models.c.id == model.id)).one()
            return ModelEntry.model_validate(entry)

        return self._database.write(update, lock=owner)

    def delete(self, owner: str, ref: str) -> None:
        """Delete one model. A bare name means its live version, as it does everywhere."""

        def delete(connection: sa.Connection) -> None:
            model = _resolve(_within(connection), owner, ref)
            if model.name and _live_version(connection, owner, model.name) == model.version:
                _retire(connection, owner, model.name, model.version)
            connection.execute(models.delete().filter_by(id=model.id))

        self._database.write(delete, lock=owner)


def _resolve(look_up: _LookUp, owner: str, ref: str) -> ModelRef:
    if not (parts := _REF.fullmatch(ref)):
        raise NotFound(
            f"{quoted(ref)} refers to no model. Give an id (mod_…), a name (churn), "
            "or a name and a version (churn@3)."
        )
    model_id, name, version = parts.group("id", "name", "version")
    query = _BY_ID if model_id else _BY_VERSION if version else _BY_NAME
    number = version and int(version)
    if row := look_up(query, {"owner": owner, "id": model_id, "name": name, "version": number}):
        return ModelRef(*row)
    if version:
        raise _no_version(_resolve(look_up, owner, name), int(version))
    raise _no_model(ref)


def _within(connection: sa.Connection) -> _LookUp:
    """Transactions that each waited for a second connection could use up the pool."""
    return lambda query, parameters: connection.execute(query, parameters).first()


def _update_name(owner: str, name: str, **values: Any) -> sa.Update:
    return model_names.update().filter_by(owner=owner, name=name).values(values)


def _live_version(connection: sa.Connection, owner: str, name: str) -> int | None:
    query = sa.select(model_names.c.live_version).filter_by(owner=owner, name=name)
    live: int | None = connection.scalar(query)
    return live


def _next_version(connection: sa.Connection, owner: str, name: str, promote: bool) -> int:
    following = model_names.c.last_version + 1
    live = following if promote else sa.func.coalesce(model_names.c.live_version, following)
    update = _update_name(owner, name, last_version=following, live_version=live)
    version: int | None = connection.scalar(update.returning(model_names.c.last_version))
    if version is None:
        first = {"owner": owner, "name": name, "last_version": 1, "live_version": 1}
        connection.execute(model_names.insert(), first)
    return version or 1


def _retire(connection: sa.Connection, owner: str, name: str, live: int | None) -> None:
    """Leave a name without a live version, which it may be only with no version at all."""
    versions = sa.select(sa.func.count()).select_from(models).filter_by(owner=owner, name=name)
    if connection.execute(versions).scalar_one() > 1:
        raise Conflict(
            f"Version {live} of {quoted(name)} is live, and the name has other versions. Make one "
            f"of them live with PUT /v1/models/{name}/live, or delete them first, each as "
            f"{name}@<version>."
        )
    connection.execute(_update_name(owner, name, live_version=None))


def _no_model(ref: str) -> NotFound:
    return NotFound(f"There is no model {quoted(ref, 70)}. GET /v1/models lists the saved ones.")


def _no_version(live: ModelRef, version: int) -> NotFound:
    return NotFound(
        f"The model {quoted(live.name, 70)} has no version {version}. Version {live.version} is "
        f"live, and GET /v1/models?name={live.name} lists them all."
    )
