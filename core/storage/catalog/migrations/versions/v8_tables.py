"""Where each document's tables stand."""

import sqlalchemy as sa
from alembic import op
from pydantic import TypeAdapter

from core.documents import Block
from core.storage.catalog.columns import ID
from core.tables import OUTLINES, table_outlines

revision = "8"
down_revision = "7"


def upgrade() -> None:
    tables = op.create_table(
        "tables",
        sa.Column("document_id", ID, sa.ForeignKey("documents.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("outlines", sa.LargeBinary, nullable=False),
    )
    contents = sa.table("contents", sa.column("document_id", ID), sa.column("blocks", sa.LargeBinary))
    connection, blocks = op.get_bind(), TypeAdapter(list[Block])
    for key in connection.scalars(sa.select(contents.c.document_id)).all():
        stored = connection.execute(sa.select(contents.c.blocks).filter_by(document_id=key)).scalar_one()
        if b'"columns"' in stored and (found := table_outlines(blocks.validate_json(stored))):
            outlines = OUTLINES.dump_json(found, exclude_defaults=True)
            connection.execute(sa.insert(tables).values(document_id=key, outlines=outlines))
