"""Conversations and feedback."""

import sqlalchemy as sa
from alembic import op

from core.catalog.columns import ID, TEXT, unique_in_collection

revision = "2"
down_revision = "1"


def upgrade() -> None:
    op.create_table(
        "conversations",
        sa.Column("id", TEXT, primary_key=True),
        _collection(),
        sa.Column("title", TEXT, nullable=False),
        sa.Column("updated", sa.Double, nullable=False),
    )
    op.create_table(
        "exchanges",
        sa.Column("id", ID, primary_key=True),
        sa.Column("conversation_id", TEXT, sa.ForeignKey("conversations.id", ondelete="CASCADE"), nullable=False),
        sa.Column("record", sa.JSON, nullable=False),
        sa.Index("exchanges_by_conversation", "conversation_id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "feedback",
        sa.Column("id", ID, primary_key=True),
        _collection(),
        sa.Column("exchange_id", ID, sa.ForeignKey("exchanges.id", ondelete="SET NULL")),
        sa.Column("question", TEXT, nullable=False),
        sa.Column("helpful", sa.Boolean, nullable=False),
        sa.Column("expected", sa.JSON, nullable=False),
        *unique_in_collection("feedback", "question", op.get_context().dialect.name),
        sqlite_autoincrement=True,
    )


def _collection() -> sa.schema.SchemaItem:
    return sa.Column("collection_id", ID, sa.ForeignKey("collections.id", ondelete="CASCADE"), nullable=False)
