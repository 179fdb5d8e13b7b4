"""Folders keep their fields, addresses lose their credentials, and chats keep quotes in place of whole chunks."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa
from alembic import op

from core.redaction import address_identity, public_address
from core.storage.catalog.columns import ID, TEXT
from core.storage.catalog.migrations.records import Record, convert

revision = "5"
down_revision = "4"

_DOCUMENTS = sa.table(
    "documents",
    *map(sa.column, ("id", "collection_id")),
    *(sa.column(name, TEXT) for name in ("location", "root", "source")),
    sa.column("meta", sa.JSON),
)
_WEB = ("http://", "https://")


def upgrade() -> None:
    folders = op.create_table(
        "folders",
        sa.Column("id", ID, primary_key=True),
        sa.Column("collection_id", ID, sa.ForeignKey("collections.id", ondelete="CASCADE"), nullable=False),
        sa.Column("location", TEXT, nullable=False),
        sa.Column("inode", TEXT, nullable=False),
        sa.Column("is_mount", sa.Boolean, nullable=False),
        sa.Column("meta", sa.JSON, nullable=False),
        sqlite_autoincrement=True,
    )
    documents = op.get_bind().execute(sa.select(_DOCUMENTS).order_by(_DOCUMENTS.c.id.desc())).all()
    shared: dict[tuple[int, str], Record] = {}  # what all files of a folder have is taken to be the folder's
    for row in documents:
        if row.root != row.location:
            so_far = shared.get((row.collection_id, row.root), row.meta)
            shared[row.collection_id, row.root] = {
                key: so_far[key] for key in so_far if so_far[key] == row.meta.get(key)
            }
    op.bulk_insert(
        folders,
        [
            {"collection_id": collection_id, "location": root, "inode": "", "is_mount": False, "meta": meta}
            for (collection_id, root), meta in shared.items()
        ],
    )
    _hide_credentials(documents)
    convert("exchanges", "record", _exchange)
    convert("feedback", "expected", lambda old: old | {"sources": list(map(_public, old["sources"]))})


def _hide_credentials(documents: Sequence[sa.Row[Any]]) -> None:
    taken = {(row.collection_id, row.location) for row in documents}
    for row in documents:  # the latest of those that now have one address gets it
        if row.location.startswith(_WEB) and (location := address_identity(row.location)) != row.location:
            location += f"#{row.id}" * ((row.collection_id, location) in taken)
            taken.add((row.collection_id, location))
            values = {"location": location, "root": location, "source": public_address(row.location)}
            op.get_bind().execute(sa.update(_DOCUMENTS).where(_DOCUMENTS.c.id == row.id).values(values))


def _exchange(old: Record) -> Record:
    citations = {name: [_quote_only(_public(each)) for each in old.get(name, [])] for name in ("cited", "closest")}
    return old | citations | {"files": list(map(public_address, old.get("files", [])))}


def _public(citation: Record) -> Record:
    spell = {"source": public_address, "location": address_identity}
    return citation | {key: spell[key](citation[key]) for key in spell if citation.get(key, "").startswith(_WEB)}


def _quote_only(citation: Record) -> Record:
    marked = [(line, line["text"][slice(*line["marked"])]) for line in citation.get("lines", []) if line.get("marked")]
    quoted = [line | {"text": text, "marked": [0, len(text)]} for line, text in marked]
    return citation | {"lines": quoted or [{"kind": "paragraph", "text": citation["text"]}]}
