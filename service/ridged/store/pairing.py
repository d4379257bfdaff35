"""A database and its blobs carry one id, so that neither is used with a stranger.

A sweep deletes the tables that the database does not list. With the wrong database, that is all.
"""

import sqlalchemy as sa

from ridged.errors import RidgedError
from ridged.store.blobs import LABEL, Blobs
from ridged.store.records import new_id
from ridged.store.schema import identity


def identify(connection: sa.Connection) -> None:
    """This is committed before `pair`, so that a crash cannot leave a label that nobody knows."""
    if not connection.execute(identity.select()).first():
        connection.execute(identity.insert().values(id=new_id("store"), paired=False))


def pair(connection: sa.Connection, blobs: Blobs) -> None:
    own = connection.execute(identity.select()).one()
    if not own.paired:
        if blobs.label() is None:
            blobs.set_label(own.id)
        connection.execute(identity.update().values(paired=True))
    check(own.id, blobs)


def check(store_id: str, blobs: Blobs) -> None:
    if (label := blobs.label()) is None:
        raise RidgedError(
            f"This database's datasets lie elsewhere: there is no {LABEL} where this server keeps "
            "them. Replicas need the same RIDGED_BLOB_URL. To move datasets, move that file too."
        )
    if label != store_id:
        raise RidgedError(
            "The datasets here belong to another database. Set RIDGED_DATABASE_URL to that one, "
            "or start a new store under another RIDGED_BLOB_URL or, without one, RIDGED_HOME."
        )
