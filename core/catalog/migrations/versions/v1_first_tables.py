"""The first tables."""

from typing import Any
from uuid import uuid4

import sqlalchemy as sa
from alembic import op

from core.catalog.columns import ID, TEXT, unique_in_collection

revision = "1"
down_revision = None


def upgrade() -> None:
    identity = op.create_table("identity", sa.Column("epoch", TEXT, primary_key=True))
    op.bulk_insert(identity, [{"epoch": uuid4().hex}])
    _numbered(
        "collections",
        sa.Column("name", TEXT, nullable=False, unique=True),
        sa.Column("generation_id", ID),
        *_required(sa.JSON(), "languages", "tuned"),
    )
    _numbered("generations", _reference("collection"), *_required(sa.JSON(), "recipe"))
    _numbered(
        "documents",
        _reference("collection"),
        *_required(TEXT, "location", "root", "source", "file_type", "stamp", "digest", "title", "language"),
        *_required(sa.Double(), "modified"),
        *_required(sa.BigInteger(), "characters"),
        *_required(sa.JSON(), "meta", "fields", "warnings"),
        sa.Column("error", TEXT),
        *unique_in_collection("documents", "location", op.get_context().dialect.name),
    )
    op.create_table(
        "contents",
        sa.Column("document_id", ID, sa.ForeignKey("documents.id", ondelete="CASCADE"), primary_key=True),
        *_required(sa.LargeBinary(), "blocks"),
    )
    pending = sa.text("vector IS NULL")
    _numbered(
        "chunks",
        _reference("generation"),
        _reference("document"),
        *_required(sa.BigInteger(), "start"),
        *_required(sa.LargeBinary(), "digest"),
        sa.Column("vector", sa.LargeBinary),
        *_required(sa.LargeBinary(), "chunk"),
        sa.Index("chunks_by_document", "document_id", "generation_id", "start"),
        sa.Index("chunks_by_digest", "generation_id", "digest"),
        sa.Index("chunks_pending", "generation_id", "id", sqlite_where=pending, postgresql_where=pending),
    )
    _numbered(
        "changes",
        *_required(ID, "generation_id"),
        sa.Column("chunk_id", ID, nullable=False, unique=True),
        sa.Index("changes_by_generation", "generation_id", "sequence"),
        key="sequence",
    )


def _numbered(table: str, *items: sa.schema.SchemaItem, key: str = "id") -> None:
    op.create_table(table, sa.Column(key, ID, primary_key=True), *items, sqlite_autoincrement=True)


def _reference(owner: str) -> sa.schema.SchemaItem:
    return sa.Column(f"{owner}_id", ID, sa.ForeignKey(f"{owner}s.id"), nullable=False)


def _required(kind: sa.types.TypeEngine[Any], *names: str) -> list[sa.schema.SchemaItem]:
    return [sa.Column(name, kind, nullable=False) for name in names]
