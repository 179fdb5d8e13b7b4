"""Access tokens, and the owners of conversations."""

import sqlalchemy as sa
from alembic import op

from core.catalog.columns import ID, TEXT

revision = "3"
down_revision = "2"


def upgrade() -> None:
    op.create_table("access", sa.Column("required", sa.Boolean, primary_key=True))
    op.create_table(
        "tokens",
        sa.Column("id", ID, primary_key=True),
        sa.Column("name", TEXT, nullable=False),
        sa.Column("digest", sa.LargeBinary, nullable=False, unique=True),
        sa.Column("role", TEXT, nullable=False),
        sa.Column("collections", sa.JSON, nullable=False),
        sa.Column("created", sa.Double, nullable=False),
        sa.Column("revoked", sa.Double),
        sqlite_autoincrement=True,
    )
    op.add_column("conversations", sa.Column("token_id", ID))
