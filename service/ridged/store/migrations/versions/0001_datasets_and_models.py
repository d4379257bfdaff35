"""Datasets, models, the names of models, and jobs."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

_ID = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "identity",
        sa.Column("id", _ID, primary_key=True),
        sa.Column("paired", sa.Boolean, nullable=False),
    )
    _create_records(
        "datasets",
        sa.Column("file_name", sa.Text),
        sa.Column("file_size", sa.BigInteger, nullable=False),
        sa.Column("sha256", sa.Text, nullable=False),
        sa.Column("row_count", sa.BigInteger, nullable=False),
        sa.Column("column_count", sa.Integer, nullable=False),
        sa.Column("read_as", sa.Text, nullable=False),
        sa.Column("warnings", sa.Text, nullable=False),
    )
    op.create_table(
        "model_names",
        sa.Column("owner", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("last_version", sa.Integer, nullable=False),
        sa.Column("live_version", sa.Integer),
    )
    _create_records(
        "models",
        sa.Column("name", sa.Text),
        sa.Column("version", sa.Integer),
        sa.Column("family", sa.Text, nullable=False),
        sa.UniqueConstraint("owner", "name", "version"),
        sa.ForeignKeyConstraint(["owner", "name"], ["model_names.owner", "model_names.name"]),
    )
    op.create_table(
        "model_documents",
        sa.Column("id", _ID, sa.ForeignKey("models.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("document", sa.LargeBinary, nullable=False),
    )
    _create_records(
        "jobs",
        sa.Column("operation", sa.Text, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("progress", sa.Float, nullable=False),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("lease", sa.Text),
        sa.Column("leased_until", sa.DateTime(timezone=True)),
        sa.Column("finished_at", sa.DateTime(timezone=True)),
        sa.Column("error", sa.Text),
    )
    op.create_index("ix_jobs_status_id", "jobs", ["status", "id"])
    op.create_table(
        "job_bodies",
        sa.Column("id", _ID, sa.ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("part", sa.Text, primary_key=True),
        sa.Column("body", sa.LargeBinary, nullable=False),
    )


def _create_records(name: str, *parts: Any) -> None:
    op.create_table(
        name,
        sa.Column("id", _ID, primary_key=True),
        sa.Column("owner", sa.Text, nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("size", sa.BigInteger, nullable=False),
        sa.Column("idempotency_key", sa.Text),
        sa.Column("idempotency_digest", sa.Text),
        sa.UniqueConstraint("owner", "idempotency_key"),
        *parts,
    )
    op.create_index(f"ix_{name}_owner_id", name, ["owner", "id"])
