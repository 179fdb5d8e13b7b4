"""Chats hold the one model of an answer, declining has one threshold, and the keyword indexes are built again."""

import math
from uuid import uuid4

import sqlalchemy as sa
from alembic import op

from core.storage.catalog.migrations.records import Record, convert

revision = "4"
down_revision = "3"

_IDENTITY = sa.table("identity", sa.column("epoch"))


def upgrade() -> None:
    convert("exchanges", "record", _answer)
    convert("collections", "tuned", _tuned)
    convert("generations", "recipe", lambda recipe: recipe | {"analyzer": 2})
    connection = op.get_bind()
    # No index fits a new epoch, so each is built again from the catalog. Its first half names the catalog, and stays.
    epoch = connection.execute(sa.select(_IDENTITY.c.epoch)).scalar_one()
    connection.execute(sa.update(_IDENTITY).values(epoch=epoch[:16] + uuid4().hex[:16]))


def _answer(exchange: Record) -> Record:
    old = dict(exchange)
    model, standalone = old.pop("writer", ""), old.pop("standalone", "")
    new = {
        "writer": "llm" if model else "quote",
        "model": model,
        "queries": [standalone] if standalone else [],
        "sentences": [_renamed(each, "numbers", "citations") for each in old.pop("statements", [])],
        "cited": [_renamed(each, "quote", "text") | {"n": n} for n, each in enumerate(old.pop("citations", []), 1)],
        "closest": [_renamed(each, "quote", "text") for each in old.pop("nearest", [])],
    }
    return old | new


def _renamed(fields: Record, old: str, new: str) -> Record:
    return {new if name == old else name: value for name, value in fields.items()}


def _tuned(tuned: Record) -> Record:
    """The old scores are gone, so only the direction carries over: who declined less than the default still does."""
    if not (old := tuned.get("answer")):
        return tuned
    shift = (old.get("min_relevance", -6) + 6) / 8 + (old.get("min_confidence", 4.5) - 4.5) / 16
    return tuned | {"answer": {"decline_below": round(0.6 + 0.25 * math.tanh(shift), 2)}}
