"""Alembic's entry point. `Catalog` passes in the transaction, so a migration is whole or not at all."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], render_as_batch=True)
context.run_migrations()
