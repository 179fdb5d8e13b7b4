"""Conversations and feedback."""

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"


def upgrade() -> None:
    op.create_table(
        "conversations",
        sa.Column("id", sa.Text, primary_key=True),
        _collection(),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("updated", sa.Double, nullable=False),
    )
    op.create_table(
        "exchanges",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("conversation_id", sa.Text, sa.ForeignKey("conversations.id", ondelete="CASCADE"), nullable=False),
        sa.Column("record", sa.JSON, nullable=False),
        sa.Index("exchanges_by_conversation", "conversation_id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "feedback",
        sa.Column("id", sa.Integer, primary_key=True),
        _collection(),
        sa.Column("exchange_id", sa.Integer, sa.ForeignKey("exchanges.id", ondelete="SET NULL")),
        sa.Column("question", sa.Text, nullable=False),
        sa.Column("helpful", sa.Boolean, nullable=False),
        sa.Column("expected", sa.JSON, nullable=False),
        sa.UniqueConstraint("collection_id", "question"),
        sqlite_autoincrement=True,
    )


def _collection() -> sa.schema.SchemaItem:
    return sa.Column("collection_id", sa.Integer, sa.ForeignKey("collections.id", ondelete="CASCADE"), nullable=False)
