"""Copies a catalog into another, whichever database holds each."""

from sqlalchemy import delete, insert, select

from core.storage.catalog import schema
from core.storage.catalog.database import Catalog

_ROWS = 200  # at a time; one of them can hold a whole document


def copy_rows(source: Catalog, target: Catalog) -> None:
    """Replaces what the target holds with one snapshot of the source."""
    tables = schema.metadata.sorted_tables
    with target.write() as writing, source.read() as reading:
        for table in reversed(tables):
            writing.execute(delete(table))  # TRUNCATE would empty the snapshots of those who are reading
        for table in tables:
            with reading.execute(select(table).execution_options(yield_per=_ROWS)) as found:
                for rows in found.mappings().partitions():
                    writing.execute(insert(table), [dict(row) for row in rows])
            if (key := table.autoincrement_column) is not None:
                last = source.backend.last_id(reading, table.name, key.name)
                target.backend.skip_ids(writing, table.name, key.name, last)
