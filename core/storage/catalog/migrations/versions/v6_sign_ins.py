"""The server keeps sign-ins, so that it can end them."""

import sqlalchemy as sa
from alembic import op

from core.storage.catalog.columns import ID

revision = "6"
down_revision = "5"


def upgrade() -> None:
    op.create_table(
        "sign_ins",
        sa.Column("digest", sa.LargeBinary, primary_key=True),
        sa.Column("token_id", ID, sa.ForeignKey("tokens.id"), nullable=False),
        sa.Column("expires", sa.Double, nullable=False),
    )
