"""Alembic's entry point. `winnow.store.database` hands it an open transaction."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], render_as_batch=True)
context.run_migrations()
