"""The tables of the first release."""

from typing import Any
from uuid import uuid4

import sqlalchemy as sa
from alembic import op

from core.storage.catalog.columns import ID, TEXT, unique_in_collection

revision = "3"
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
    op.create_table(
        "conversations",
        sa.Column("id", TEXT, primary_key=True),
        _reference("collection", "CASCADE"),
        *_required(TEXT, "title"),
        *_required(sa.Double(), "updated"),
        sa.Column("token_id", ID),
    )
    _numbered(
        "exchanges",
        sa.Column("conversation_id", TEXT, sa.ForeignKey("conversations.id", ondelete="CASCADE"), nullable=False),
        *_required(sa.JSON(), "record"),
        sa.Index("exchanges_by_conversation", "conversation_id"),
    )
    _numbered(
        "feedback",
        _reference("collection", "CASCADE"),
        sa.Column("exchange_id", ID, sa.ForeignKey("exchanges.id", ondelete="SET NULL")),
        *_required(TEXT, "question"),
        *_required(sa.Boolean(), "helpful"),
        *_required(sa.JSON(), "expected"),
        *unique_in_collection("feedback", "question", op.get_context().dialect.name),
    )
    op.create_table("access", sa.Column("required", sa.Boolean, primary_key=True))
    _numbered(
        "tokens",
        *_required(TEXT, "name", "role"),
        sa.Column("digest", sa.LargeBinary, nullable=False, unique=True),
        *_required(sa.JSON(), "collections"),
        *_required(sa.Double(), "created"),
        sa.Column("revoked", sa.Double),
    )


def _numbered(table: str, *items: sa.schema.SchemaItem, key: str = "id") -> None:
    op.create_table(table, sa.Column(key, ID, primary_key=True), *items, sqlite_autoincrement=True)


def _reference(owner: str, ondelete: str | None = None) -> sa.schema.SchemaItem:
    return sa.Column(f"{owner}_id", ID, sa.ForeignKey(f"{owner}s.id", ondelete=ondelete), nullable=False)


def _required(kind: sa.types.TypeEngine[Any], *names: str) -> list[sa.schema.SchemaItem]:
    return [sa.Column(name, kind, nullable=False) for name in names]
