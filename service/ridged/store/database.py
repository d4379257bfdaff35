"""Connections and transactions. All that is particular to SQLite is here."""

import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy as sa

from ridged.store.home import no_room

Result = TypeVar("Result")

_PATIENCE_SECONDS = 60  # for another process's transaction
# Past a quota or a limit on a file's size, SQLite reports only that a write failed.
_NO_ROOM = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE, sqlite3.SQLITE_IOERR_SHMSIZE)


class Database:
    def __init__(self, url: str | None, default_file: Path) -> None:
        address = sa.make_url(url) if url else sa.URL.create("sqlite", database=str(default_file))
        self._is_sqlite = address.get_backend_name() == "sqlite"
        self._engine = (
            _sqlite(address)
            if self._is_sqlite
            else sa.create_engine(address, hide_parameters=True, pool_pre_ping=True)
        )
        self._compiled: dict[sa.ClauseElement, str] = {}
        self._direct: sa.Connection | None = None
        self._direct_lock = threading.Lock()

    def reading(self) -> sa.Connection:
        return self._engine.connect()

    def read(self, query: sa.Executable) -> Sequence[sa.Row[Any]]:
        with self.reading() as connection:
            return connection.execute(query).all()

    def look_up(self, query: sa.ClauseElement, **parameters: object) -> Sequence[Any] | None:
        """The one row of a constant query, in a tenth of the time that `read` takes.

        It goes straight to the driver, so values are neither bound nor converted by their types.
        """
        with self._direct_lock:
            if self._direct is None:
                self._direct = self._engine.connect()
                self._direct.execution_options(isolation_level="AUTOCOMMIT")
            if (sql := self._compiled.get(query)) is None:
                sql = self._compiled[query] = str(query.compile(self._engine))
            with closing(self._direct.connection.cursor()) as cursor:
                cursor.execute(sql, parameters)
                return cursor.fetchone()

    def write(self, change: Callable[[sa.Connection], Result]) -> Result:
        """Commit all of `change`, or none."""
        try:
            with self._transaction() as connection:
                return change(connection)
        except sa.exc.IntegrityError:  # a rival inserted the same key first; now it can be seen
            with self._transaction() as connection:
                return change(connection)

    def close(self) -> None:
        with self._direct_lock:
            if self._direct is not None:
                self._direct.close()
                self._direct = None
        self._engine.dispose()

    @contextmanager
    def _transaction(self) -> Iterator[sa.Connection]:
        try:
            with self._engine.begin() as connection:
                if self._is_sqlite:  # a writer that began by reading would fail instead of waiting
                    connection.exec_driver_sql("BEGIN IMMEDIATE")
                yield connection
        except sa.exc.OperationalError as error:
            if getattr(error.orig, "sqlite_errorcode", None) in _NO_ROOM:
                raise no_room() from error
            raise


def _sqlite(address: sa.URL) -> sa.Engine:
    file = Path(str(address.database))
    if not file.exists():  # closing a file drops the locks that this process has on it
        file.touch(0o600)  # the log and its index take the same permissions
    engine = sa.create_engine(
        address,
        connect_args={"timeout": _PATIENCE_SECONDS},
        paramstyle="named",
        hide_parameters=True,
        max_overflow=-1,
    )

    @sa.event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        for setting in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"):
            connection.execute(f"PRAGMA {setting}")

    return engine
