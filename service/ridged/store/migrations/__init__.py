"""Bring a database to this release's schema.

A migration is `versions/<revision>_<subject>.py`, and revisions count up from 0001.
"""

from pathlib import Path

import sqlalchemy as sa

from ridged.errors import RidgedError, quoted
from ridged.store.schema import metadata

_FOLDER = Path(__file__).parent
_VERSION = sa.Table(
    "alembic_version",
    sa.MetaData(),
    sa.Column("version_num", sa.String(32)),
    sa.PrimaryKeyConstraint("version_num", name="alembic_version_pkc"),
)


def revisions() -> list[str]:
    return sorted(file.name[:4] for file in _FOLDER.glob("versions/[0-9]*.py"))


def make_current(connection: sa.Connection) -> None:
    """Alembic is slow to import, so it is left to a database of an earlier release."""
    known = revisions()
    if not sa.inspect(connection).has_table(_VERSION.name):
        metadata.create_all(connection, checkfirst=False)
        _VERSION.create(connection)
        connection.execute(_VERSION.insert().values(version_num=known[-1]))
    elif (found := connection.scalar(_VERSION.select())) not in known:
        raise RidgedError(
            f"The store was written by a later release of ridged: its schema is {quoted(found)}, "
            f'and this release knows up to "{known[-1]}". Upgrade ridged, or use another '
            "RIDGED_HOME or database."
        )
    elif found != known[-1]:
        upgrade(connection)


def upgrade(connection: sa.Connection) -> None:
    from alembic import command, config

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
    command.upgrade(settings, "head")
