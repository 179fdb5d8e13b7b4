"""Each source's last sync, and each collection's age and revision."""

import sqlalchemy as sa
from alembic import op

from core.storage.catalog.columns import ID, TEXT

revision = "7"
down_revision = "6"


def upgrade() -> None:
    op.add_column("collections", sa.Column("created", sa.Double))
    op.add_column("collections", sa.Column("revision", TEXT))
    op.create_table(
        "syncs",
        sa.Column("id", ID, primary_key=True),
        sa.Column("collection_id", ID, sa.ForeignKey("collections.id", ondelete="CASCADE"), nullable=False),
        sa.Column("location", TEXT, nullable=False),
        sa.Column("succeeded", sa.Double),
        sa.Column("error", TEXT, nullable=False),
        sa.Column("meta", sa.JSON, nullable=False),
        sqlite_autoincrement=True,
    )
