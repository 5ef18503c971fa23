"""Alembic runs this on the connection, and inside the transaction, that `Database` hands it."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], version_table="lineagekit_migrations")
context.run_migrations()
