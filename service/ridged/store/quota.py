"""How much one owner may keep."""

import sqlalchemy as sa

from ridged.errors import QuotaExceeded
from ridged.store.schema import datasets, jobs, models

_SIZES = sa.union_all(
    *(
        sa.select(table.c.size).where(table.c.owner == sa.bindparam("owner"))
        for table in (datasets, models, jobs)
    )
).subquery()
_USED = sa.select(sa.func.coalesce(sa.func.sum(_SIZES.c.size), 0))


def check_quota(connection: sa.Connection, owner: str, more: int, quota: int) -> None:
    """For a transaction that holds the owner's lock, and is about to add `more` bytes."""
    used = int(connection.execute(_USED, {"owner": owner}).scalar_one())
    if used + more > quota:
        raise QuotaExceeded(
            f"This takes {more:,} bytes, and you already keep {used:,} of the {quota:,} allowed. "
            "Delete datasets, models or jobs that you no longer need. "
            "The server's setting is RIDGED_MAX_STORED_BYTES."
        )
