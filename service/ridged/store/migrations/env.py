"""Alembic runs this file to migrate, inside the transaction that `upgrade` hands it."""

from alembic import context

from ridged.store.schema import metadata

context.configure(context.config.attributes["connection"], target_metadata=metadata)
context.run_migrations()
