"""PostgreSQL, which replicas on several machines can share.

A driver's message may quote part of the URL, so none is passed on or kept as a cause.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

import sqlalchemy as sa

from ridged.errors import NotReady, RidgedError, StorageFull
from ridged.store.database import PATIENCE_SECONDS, Database

_SCHEMES = ("postgres", "postgresql", "postgresql+psycopg")
# A machine that vanishes sends no reset, and the kernel would wait for it a quarter of an hour.
_CONNECTION_DEFAULTS = {
    "application_name": "ridged",
    "connect_timeout": "5",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "tcp_user_timeout": "10000",
}
# Whatever the server's default, each statement must see what was committed before the lock was
# granted. A replica that freezes loses its locks before others give up waiting for them.
_BEGIN = (
    "BEGIN ISOLATION LEVEL READ COMMITTED;"
    f"SET LOCAL lock_timeout = '{PATIENCE_SECONDS}s';"
    f"SET LOCAL idle_in_transaction_session_timeout = '{PATIENCE_SECONDS // 2}s'"
)
_LOCK = sa.text("SELECT pg_advisory_xact_lock(hashtextextended(:name, 0))")
_DISK_FULL, _READ_ONLY = "53100", "25006"


class Postgres(Database):
    _largest_value = 2**29 - 2**10  # it is read as hexadecimal text, in a message of under 1 GiB

    def __init__(self, url: str) -> None:
        address = _address(url)
        if not find_spec("psycopg"):
            raise RidgedError(
                "PostgreSQL needs the driver psycopg. Install ridged with its extra, as in "
                "pip install '.[postgres]'."
            )
        engine = sa.create_engine(
            address,
            isolation_level="AUTOCOMMIT",  # a read needs no BEGIN and no ROLLBACK
            client_encoding="utf8",
            hide_parameters=True,
            pool_pre_ping=True,  # connections from before a restart are replaced
            pool_size=10,
            max_overflow=0,
            pool_timeout=10,
        )
        super().__init__(engine)

    def _begin(self, connection: sa.Connection, lock: str | None) -> None:
        connection.exec_driver_sql(_BEGIN)
        if lock is not None:
            connection.execute(_LOCK, {"name": lock})

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sa.exc.TimeoutError:
            raise _away() from None
        except sa.exc.DBAPIError as error:
            state = getattr(error.orig, "sqlstate", None)
            if state == _DISK_FULL:
                raise StorageFull(
                    "The database has no room for this, and nothing was stored. "
                    "Delete models or jobs that you no longer need, or give it more space."
                ) from None
            lost = isinstance(error, sa.exc.OperationalError) or error.connection_invalidated
            if lost or state == _READ_ONLY:  # as a standby is, until a failover ends
                raise _away() from None
            raise


def _address(url: str) -> sa.URL:
    try:
        address = sa.make_url(url)
    except sa.exc.ArgumentError, ValueError:
        address = None
    if not address or address.drivername not in _SCHEMES or "@" in (address.host or ""):
        raise RidgedError(
            "RIDGED_DATABASE_URL must be as postgresql://user:password@host:5432/database, with "
            "any @, / or % in the password percent-encoded. Leave it unset for SQLite."
        )
    query = {**_CONNECTION_DEFAULTS, **address.query}
    return address.set(drivername="postgresql+psycopg", query=query)


def _away() -> NotReady:
    return NotReady(
        "The database does not answer, or refuses this server. Try again shortly. If it lasts, "
        "check the database and the server's setting RIDGED_DATABASE_URL."
    )
