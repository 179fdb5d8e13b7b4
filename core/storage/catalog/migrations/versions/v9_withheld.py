"""Which files hold more than was read of them, and where each path or address that was ingested led."""

import sqlalchemy as sa
from alembic import op

from core.storage.catalog.columns import ID, TEXT

revision = "9"
down_revision = "8"

# Only a note can tell of a withheld part in these. Any other file counts as having one until it is read again.
_WITHOUT_HIDDEN_PARTS = ("pdf", "png", "jpg", "jpeg", "tif", "tiff", "bmp", "webp", "txt", "log", "csv", "tsv")


def upgrade() -> None:
    op.add_column("documents", sa.Column("withheld", sa.Boolean, nullable=False, server_default=sa.true()))
    documents = sa.table("documents", sa.column("file_type", TEXT), sa.column("warnings"), sa.column("withheld"))
    has_note = sa.cast(documents.c.warnings, sa.Text).contains("left out")
    op.execute(
        sa.update(documents).where(documents.c.file_type.in_(_WITHOUT_HIDDEN_PARTS), ~has_note).values(withheld=False)
    )
    op.create_table(
        "targets",
        sa.Column("id", ID, primary_key=True),
        sa.Column("collection_id", ID, sa.ForeignKey("collections.id", ondelete="CASCADE"), nullable=False),
        sa.Column("target", TEXT, nullable=False),
        sa.Column("root", TEXT, nullable=False),
        sqlite_autoincrement=True,
    )
