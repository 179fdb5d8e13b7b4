"""The catalog's tables. Each change to them needs a migration and a stored fixture."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
    text,
)

VERSION = "3"

metadata = MetaData()

# One row. An index that was built from another epoch says nothing about this catalog.
identity = Table("identity", metadata, Column("epoch", Text, primary_key=True))

collections = Table(
    "collections",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("generation_id", Integer),  # the one that answers
    Column("languages", JSON, nullable=False),  # of any document that it has held
    Column("tuned", JSON, nullable=False),  # settings that replace the defaults, by section
    sqlite_autoincrement=True,
)

generations = Table(
    "generations",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("collection_id", ForeignKey("collections.id"), nullable=False),
    Column("recipe", JSON, nullable=False),
    sqlite_autoincrement=True,
)

# A new version of a document is a new row, with a new id.
documents = Table(
    "documents",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("collection_id", ForeignKey("collections.id"), nullable=False),
    Column("location", Text, nullable=False),
    Column("root", Text, nullable=False),
    Column("source", Text, nullable=False),
    Column("file_type", Text, nullable=False),
    Column("modified", Double, nullable=False),
    Column("stamp", Text, nullable=False),
    Column("digest", Text, nullable=False),
    Column("meta", JSON, nullable=False),
    Column("error", Text),
    Column("title", Text, nullable=False),
    Column("language", Text, nullable=False),
    Column("fields", JSON, nullable=False),
    Column("warnings", JSON, nullable=False),
    Column("characters", BigInteger, nullable=False),  # 0 for a file that has never been read
    UniqueConstraint("collection_id", "location"),
    sqlite_autoincrement=True,
)

contents = Table(
    "contents",
    metadata,
    Column("document_id", ForeignKey("documents.id", ondelete="CASCADE"), primary_key=True),
    Column("blocks", LargeBinary, nullable=False),  # JSON
)

chunks = Table(
    "chunks",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("generation_id", ForeignKey("generations.id"), nullable=False),
    Column("document_id", ForeignKey("documents.id"), nullable=False),
    Column("start", BigInteger, nullable=False),
    Column("digest", LargeBinary, nullable=False),
    Column("vector", LargeBinary),  # little-endian float32; null until embedded
    Column("chunk", LargeBinary, nullable=False),  # JSON
    Index("chunks_by_document", "document_id", "generation_id", "start"),
    Index("chunks_by_digest", "generation_id", "digest"),
    Index("chunks_pending", "generation_id", "id", sqlite_where=text("vector IS NULL")),
    sqlite_autoincrement=True,
)

# The latest change to each chunk that ever existed. Replaying it from the start builds the index.
changes = Table(
    "changes",
    metadata,
    Column("sequence", Integer, primary_key=True),
    Column("generation_id", Integer, nullable=False),
    Column("chunk_id", Integer, nullable=False, unique=True),
    Index("changes_by_generation", "generation_id", "sequence"),
    sqlite_autoincrement=True,
)

# One row, or none until the first token is made.
access = Table("access", metadata, Column("required", Boolean, primary_key=True))

tokens = Table(
    "tokens",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False),
    Column("digest", LargeBinary, nullable=False, unique=True),
    Column("role", Text, nullable=False),
    Column("collections", JSON, nullable=False),  # names; none means all
    Column("created", Double, nullable=False),
    Column("revoked", Double),
    sqlite_autoincrement=True,
)

conversations = Table(
    "conversations",
    metadata,
    Column("id", Text, primary_key=True),  # random, since it stands in a browser's address
    Column("collection_id", ForeignKey("collections.id", ondelete="CASCADE"), nullable=False),
    Column("title", Text, nullable=False),
    Column("updated", Double, nullable=False),
    Column("token_id", Integer),  # its owner; null for one that was held with no token
)

exchanges = Table(
    "exchanges",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("conversation_id", ForeignKey("conversations.id", ondelete="CASCADE"), nullable=False),
    Column("record", JSON, nullable=False),  # a question and its answer, as quoth/exchanges.py writes them
    Index("exchanges_by_conversation", "conversation_id"),
    sqlite_autoincrement=True,
)

feedback = Table(
    "feedback",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("collection_id", ForeignKey("collections.id", ondelete="CASCADE"), nullable=False),
    Column("exchange_id", ForeignKey("exchanges.id", ondelete="SET NULL")),
    Column("question", Text, nullable=False),
    Column("helpful", Boolean, nullable=False),
    Column("expected", JSON, nullable=False),  # "answers" and "sources", as in a row of a test set
    UniqueConstraint("collection_id", "question"),
    sqlite_autoincrement=True,
)
