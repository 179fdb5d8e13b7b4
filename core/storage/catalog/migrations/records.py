"""Rewrites the JSON in a column, for migrations."""

from collections.abc import Callable
from typing import Any

import sqlalchemy as sa
from alembic import op

Record = dict[str, Any]


def convert(name: str, column: str, rewrite: Callable[[Record], Record]) -> None:
    connection, table = op.get_bind(), sa.table(name, sa.column("id"), sa.column(column, sa.JSON))
    for key in connection.scalars(sa.select(table.c.id)).all():
        old = connection.execute(sa.select(table.c[column]).where(table.c.id == key)).scalar_one()
        connection.execute(sa.update(table).where(table.c.id == key).values({column: rewrite(old)}))
