"""The first tables."""

from typing import Any
from uuid import uuid4

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    identity = op.create_table("identity", sa.Column("epoch", sa.Text, primary_key=True))
    op.bulk_insert(identity, [{"epoch": uuid4().hex}])
    _numbered(
        "collections",
        sa.Column("name", sa.Text, nullable=False, unique=True),
        sa.Column("generation_id", sa.Integer),
        *_required(sa.JSON(), "languages", "tuned"),
    )
    _numbered("generations", _reference("collection"), *_required(sa.JSON(), "recipe"))
    _numbered(
        "documents",
        _reference("collection"),
        *_required(sa.Text(), "location", "root", "source", "file_type", "stamp", "digest", "title", "language"),
        *_required(sa.Double(), "modified"),
        *_required(sa.BigInteger(), "characters"),
        *_required(sa.JSON(), "meta", "fields", "warnings"),
        sa.Column("error", sa.Text),
        sa.UniqueConstraint("collection_id", "location"),
    )
    op.create_table(
        "contents",
        sa.Column("document_id", sa.Integer, sa.ForeignKey("documents.id", ondelete="CASCADE"), primary_key=True),
        *_required(sa.LargeBinary(), "blocks"),
    )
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
        sa.Index("chunks_pending", "generation_id", "id", sqlite_where=sa.text("vector IS NULL")),
    )
    _numbered(
        "changes",
        *_required(sa.Integer(), "generation_id"),
        sa.Column("chunk_id", sa.Integer, nullable=False, unique=True),
        sa.Index("changes_by_generation", "generation_id", "sequence"),
        key="sequence",
    )


def _numbered(table: str, *items: sa.schema.SchemaItem, key: str = "id") -> None:
    op.create_table(table, sa.Column(key, sa.Integer, primary_key=True), *items, sqlite_autoincrement=True)


def _reference(owner: str) -> sa.schema.SchemaItem:
    return sa.Column(f"{owner}_id", sa.Integer, sa.ForeignKey(f"{owner}s.id"), nullable=False)


def _required(kind: sa.types.TypeEngine[Any], *names: str) -> list[sa.schema.SchemaItem]:
    return [sa.Column(name, kind, nullable=False) for name in names]
