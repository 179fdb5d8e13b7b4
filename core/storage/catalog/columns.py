"""Columns that hold the same values, and sort the same way, in SQLite and PostgreSQL."""

from sqlalchemy import BigInteger, Dialect, Index, Integer, Text, TypeDecorator, UniqueConstraint, text
from sqlalchemy.schema import SchemaItem

_ESCAPE = "\uffff"  # not a character, so text seldom holds it


class _TextWithNul(TypeDecorator[str]):
    """PostgreSQL refuses NUL, which a title or a question can hold."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.replace(_ESCAPE, f"{_ESCAPE}1").replace("\0", f"{_ESCAPE}0")

    def process_result_value(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.replace(f"{_ESCAPE}0", "\0").replace(f"{_ESCAPE}1", _ESCAPE)


# SQLite's INTEGER has 64 bits, and is the only type that it numbers by itself.
ID = BigInteger().with_variant(Integer(), "sqlite")
TEXT = Text().with_variant(_TextWithNul(collation="C"), "postgresql")


def unique_in_collection(table: str, column: str, dialect: str | None = None) -> list[SchemaItem]:
    """For text of any length: an entry of PostgreSQL's B-trees holds at most 2,704 bytes.

    A migration names its dialect, since Alembic makes every index whatever `ddl_if` says.
    """
    by_dialect: list[tuple[str, UniqueConstraint | Index]] = [
        ("sqlite", UniqueConstraint("collection_id", column)),
        ("postgresql", Index(f"{table}_unique", "collection_id", text(f"md5({column})"), unique=True)),
        ("postgresql", Index(f"{table}_by_{column}", column, postgresql_using="hash")),
    ]
    return [item.ddl_if(dialect=name) for name, item in by_dialect if dialect in (name, None)]
