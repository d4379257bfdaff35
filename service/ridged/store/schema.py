"""The SQL tables. A change here needs a migration in `migrations/versions`."""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

metadata = sa.MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)

# Ids are in order of time only if compared by bytes. In Danish, "aa" follows "ff".
_ID = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


class Moment(sa.TypeDecorator[datetime]):
    """A time in UTC. SQLite forgets the zone."""

    impl = sa.DateTime(timezone=True)
    cache_ok = True

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


def _record(name: str, *parts: Any) -> sa.Table:
    """A table of things that callers create, own and list."""
    return sa.Table(
        name,
        metadata,
        sa.Column("id", _ID, primary_key=True),
        sa.Column("owner", sa.Text, nullable=False),
        sa.Column("created_at", Moment, nullable=False),
        sa.Column("size", sa.BigInteger, nullable=False),  # bytes, towards the owner's quota
        sa.Column("idempotency_key", sa.Text),
        sa.Column("idempotency_digest", sa.Text),
        sa.UniqueConstraint("owner", "idempotency_key"),
        sa.Index(None, "owner", "id"),
        *parts,
    )


# One row; see `pairing`.
identity = sa.Table(
    "identity",
    metadata,
    sa.Column("id", _ID, primary_key=True),
    sa.Column("paired", sa.Boolean, nullable=False),
)

datasets = _record(
    "datasets",
    sa.Column("file_name", sa.Text),
    sa.Column("file_size", sa.BigInteger, nullable=False),
    sa.Column("sha256", sa.Text, nullable=False),
    sa.Column("row_count", sa.BigInteger, nullable=False),
    sa.Column("column_count", sa.Integer, nullable=False),
    sa.Column("read_as", sa.Text, nullable=False),  # JSON
    sa.Column("warnings", sa.Text, nullable=False),  # JSON
)

# A name outlives its models, so that no version is given out twice.
model_names = sa.Table(
    "model_names",
    metadata,
    sa.Column("owner", sa.Text, primary_key=True),
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("last_version", sa.Integer, nullable=False),
    sa.Column("live_version", sa.Integer),
)

models = _record(
    "models",
    sa.Column("name", sa.Text),
    sa.Column("version", sa.Integer),
    sa.Column("family", sa.Text, nullable=False),
    sa.UniqueConstraint("owner", "name", "version"),
    sa.ForeignKeyConstraint(["owner", "name"], [model_names.c.owner, model_names.c.name]),
)

model_documents = sa.Table(
    "model_documents",
    metadata,
    sa.Column("id", _ID, sa.ForeignKey(models.c.id, ondelete="CASCADE"), primary_key=True),
    sa.Column("document", sa.LargeBinary, nullable=False),
)

jobs = _record(
    "jobs",
    sa.Column("operation", sa.Text, nullable=False),
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("progress", sa.Float, nullable=False),
    sa.Column("attempts", sa.Integer, nullable=False),
    sa.Column("lease", sa.Text),
    sa.Column("leased_until", Moment),
    sa.Column("finished_at", Moment),
    sa.Column("error", sa.Text),
    sa.Index(None, "status", "id"),
)

job_bodies = sa.Table(
    "job_bodies",
    metadata,
    sa.Column("id", _ID, sa.ForeignKey(jobs.c.id, ondelete="CASCADE"), primary_key=True),
    sa.Column("part", sa.Text, primary_key=True),  # "request" or "answer"
    sa.Column("body", sa.LargeBinary, nullable=False),
)
