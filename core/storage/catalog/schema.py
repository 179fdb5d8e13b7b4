"""The catalog's tables. Each change to them needs a migration and a stored fixture."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    LargeBinary,
    MetaData,
    Table,
    text,
    true,
)

from core.storage.catalog.columns import ID, TEXT, unique_in_collection

VERSION = "9"

metadata = MetaData()
_PENDING = text("vector IS NULL")

# One row. An index that was built from another epoch says nothing about this catalog.
identity = Table("identity", metadata, Column("epoch", TEXT, primary_key=True))

collections = Table(
    "collections",
    metadata,
    Column("id", ID, primary_key=True),
    Column("name", TEXT, nullable=False, unique=True),
    Column("generation_id", ID),  # the one that answers
    Column("languages", JSON, nullable=False),  # of any document that it has held
    Column("tuned", JSON, nullable=False),  # settings that replace the defaults, by section
    Column("created", Double),  # null for one that is older than this column
    Column("revision", TEXT),  # random, and new after each change to its documents
    sqlite_autoincrement=True,
)

generations = Table(
    "generations",
    metadata,
    Column("id", ID, primary_key=True),
    Column("collection_id", ForeignKey("collections.id"), nullable=False),
    Column("recipe", JSON, nullable=False),
    sqlite_autoincrement=True,
)

# A new version of a document is a new row, with a new id.
documents = Table(
    "documents",
    metadata,
    Column("id", ID, primary_key=True),
    Column("collection_id", ForeignKey("collections.id"), nullable=False),
    Column("location", TEXT, nullable=False),
    Column("root", TEXT, nullable=False),
    Column("source", TEXT, nullable=False),
    Column("file_type", TEXT, nullable=False),
    Column("modified", Double, nullable=False),
    Column("stamp", TEXT, nullable=False),
    Column("digest", TEXT, nullable=False),
    Column("meta", JSON, nullable=False),
    Column("error", TEXT),
    Column("title", TEXT, nullable=False),
    Column("language", TEXT, nullable=False),
    Column("fields", JSON, nullable=False),
    Column("warnings", JSON, nullable=False),
    Column("characters", BigInteger, nullable=False),  # 0 for a file that has never been read
    Column("withheld", Boolean, nullable=False, server_default=true()),
    *unique_in_collection("documents", "location"),
    sqlite_autoincrement=True,
)

folders = Table(
    "folders",
    metadata,
    Column("id", ID, primary_key=True),
    Column("collection_id", ForeignKey("collections.id", ondelete="CASCADE"), nullable=False),
    Column("location", TEXT, nullable=False),
    Column("inode", TEXT, nullable=False),
    Column("is_mount", Boolean, nullable=False),
    Column("meta", JSON, nullable=False),
    sqlite_autoincrement=True,
)

# The last sync of each folder, store and site.
syncs = Table(
    "syncs",
    metadata,
    Column("id", ID, primary_key=True),
    Column("collection_id", ForeignKey("collections.id", ondelete="CASCADE"), nullable=False),
    Column("location", TEXT, nullable=False),
    Column("succeeded", Double),
    Column("error", TEXT, nullable=False),
    Column("meta", JSON, nullable=False),
    sqlite_autoincrement=True,
)

# Where each path or address led when it was last ingested. A link may come to lead elsewhere.
targets = Table(
    "targets",
    metadata,
    Column("id", ID, primary_key=True),
    Column("collection_id", ForeignKey("collections.id", ondelete="CASCADE"), nullable=False),
    Column("target", TEXT, nullable=False),
    Column("root", TEXT, nullable=False),
    sqlite_autoincrement=True,
)

contents = Table(
    "contents",
    metadata,
    Column("document_id", ForeignKey("documents.id", ondelete="CASCADE"), primary_key=True),
    Column("blocks", LargeBinary, nullable=False),  # JSON
)

# Where a document's tables stand among its blocks, so that they can be listed and compared without reading any.
tables = Table(
    "tables",
    metadata,
    Column("document_id", ForeignKey("documents.id", ondelete="CASCADE"), primary_key=True),
    Column("outlines", LargeBinary, nullable=False),  # JSON
)

chunks = Table(
    "chunks",
    metadata,
    Column("id", ID, primary_key=True),
    Column("generation_id", ForeignKey("generations.id"), nullable=False),
    Column("document_id", ForeignKey("documents.id"), nullable=False),
    Column("start", BigInteger, nullable=False),
    Column("digest", LargeBinary, nullable=False),
    Column("vector", LargeBinary),  # little-endian float32; null until embedded
    Column("chunk", LargeBinary, nullable=False),  # JSON
    Index("chunks_by_document", "document_id", "generation_id", "start"),
    Index("chunks_by_digest", "generation_id", "digest"),
    Index("chunks_pending", "generation_id", "id", sqlite_where=_PENDING, postgresql_where=_PENDING),
    sqlite_autoincrement=True,
)

# The latest change to each chunk that ever existed. Replaying it from the start builds the index.
changes = Table(
    "changes",
    metadata,
    Column("sequence", ID, primary_key=True),
    Column("generation_id", ID, nullable=False),
    Column("chunk_id", ID, nullable=False, unique=True),
    Index("changes_by_generation", "generation_id", "sequence"),
    sqlite_autoincrement=True,
)

# One row, or none until the first token is made.
access = Table("access", metadata, Column("required", Boolean, primary_key=True))

tokens = Table(
    "tokens",
    metadata,
    Column("id", ID, primary_key=True),
    Column("name", TEXT, nullable=False),
    Column("digest", LargeBinary, nullable=False, unique=True),
    Column("role", TEXT, nullable=False),
    Column("collections", JSON, nullable=False),  # names; none means all
    Column("created", Double, nullable=False),
    Column("revoked", Double),
    sqlite_autoincrement=True,
)

# Browsers that have shown a token. Each holds a secret of its own, which signing out makes worthless.
sign_ins = Table(
    "sign_ins",
    metadata,
    Column("digest", LargeBinary, primary_key=True),
    Column("token_id", ForeignKey("tokens.id"), nullable=False),
    Column("expires", Double, nullable=False),
)

conversations = Table(
    "conversations",
    metadata,
    Column("id", TEXT, primary_key=True),  # random, since it stands in a browser's address
    Column("collection_id", ForeignKey("collections.id", ondelete="CASCADE"), nullable=False),
    Column("title", TEXT, nullable=False),
    Column("updated", Double, nullable=False),
    Column("token_id", ID),  # its owner; null for one that was held with no token
)

exchanges = Table(
    "exchanges",
    metadata,
    Column("id", ID, primary_key=True),
    Column("conversation_id", ForeignKey("conversations.id", ondelete="CASCADE"), nullable=False),
    Column("record", JSON, nullable=False),  # a question and its answer, as answering/answer.py writes them
    Index("exchanges_by_conversation", "conversation_id"),
    sqlite_autoincrement=True,
)

feedback = Table(
    "feedback",
    metadata,
    Column("id", ID, primary_key=True),
    Column("collection_id", ForeignKey("collections.id", ondelete="CASCADE"), nullable=False),
    Column("exchange_id", ForeignKey("exchanges.id", ondelete="SET NULL")),
    Column("question", TEXT, nullable=False),
    Column("helpful", Boolean, nullable=False),
    Column("expected", JSON, nullable=False),  # "answers" and "sources", as in a row of a test set
    *unique_in_collection("feedback", "question"),
    sqlite_autoincrement=True,
)
