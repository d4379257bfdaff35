"""SQLite, for the processes of one machine."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from ridged.store.database import PATIENCE_SECONDS, Database
from ridged.store.home import no_room

# Past a quota or a limit on a file's size, SQLite reports only that a write failed.
_NO_ROOM = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE, sqlite3.SQLITE_IOERR_SHMSIZE)


class Sqlite(Database):
    _largest_value = 10**9 - 2**10  # its limit is on the whole row

    def __init__(self, file: Path) -> None:
        if not file.exists():  # closing a file drops the locks that this process has on it
            file.touch(0o600)  # the log and its index take the same permissions
        engine = sa.create_engine(
            sa.URL.create("sqlite", database=str(file)),
            connect_args={"timeout": PATIENCE_SECONDS},
            paramstyle="named",
            hide_parameters=True,
            max_overflow=-1,
        )
        sa.event.listen(engine, "connect", _configure)
        super().__init__(engine)
        self._compiled: dict[sa.ClauseElement, str] = {}
        self._direct: sa.Connection | None = None
        self._direct_lock = threading.Lock()

    def look_up(self, query: sa.Select[Any], parameters: dict[str, Any]) -> Sequence[Any] | None:
        """Straight to the driver, in a tenth of the time."""
        with self._direct_lock:
            if self._direct is None:
                self._direct = self._engine.connect()
                self._direct.execution_options(isolation_level="AUTOCOMMIT")
            if (sql := self._compiled.get(query)) is None:
                sql = self._compiled[query] = str(query.compile(self._engine))
            with closing(self._direct.connection.cursor()) as cursor:
                cursor.execute(sql, parameters)
                return cursor.fetchone()

    def close(self) -> None:
        with self._direct_lock:
            if self._direct is not None:
                self._direct.close()
                self._direct = None
        super().close()

    def _begin(self, connection: sa.Connection, lock: str | None) -> None:
        """All writers take turns. One that began by reading would fail instead of waiting."""
        connection.exec_driver_sql("BEGIN IMMEDIATE")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sa.exc.OperationalError as error:
            if getattr(error.orig, "sqlite_errorcode", None) in _NO_ROOM:
                raise no_room() from error
            raise


def _configure(connection: sqlite3.Connection, _: object) -> None:
    for setting in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"):
        connection.execute(f"PRAGMA {setting}")
