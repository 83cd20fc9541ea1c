"""Run by `leafwise_db.schema.migrate`, which passes a connection inside a transaction."""

from alembic import context

from leafwise_db.schema.tables import Base

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=Base.metadata,
    render_as_batch=True,
)
with context.begin_transaction():
    context.run_migrations()
