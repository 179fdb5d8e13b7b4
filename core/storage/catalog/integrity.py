"""Checks a catalog's file before anything comes to rest on it."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

from sqlalchemy import JSON

from core.errors import QuothError, first_line
from core.storage.catalog import schema
from core.storage.catalog.sqlite import passing_remedy

_JSON_BYTES = (schema.contents.c.blocks, schema.tables.c.outlines, schema.chunks.c.chunk)


def find_damage(file: Path) -> str:
    """What is wrong with the file, or nothing. It may be of any version."""
    try:
        with closing(sqlite3.connect(file)) as connection:
            if (verdict := connection.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
                return str(verdict).splitlines()[-1]
            tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
            if "identity" not in tables or not connection.execute("SELECT * FROM identity").fetchone():
                return "it is empty"
            if connection.execute("PRAGMA foreign_key_check").fetchone():
                return "rows are missing"
            # SQLite checks its own structure, and not the long values that make up most of the file.
            columns = [column for table in schema.metadata.sorted_tables for column in table.columns]
            for column in (*_JSON_BYTES, *(column for column in columns if isinstance(column.type, JSON))):
                if column.table.name in tables:
                    for (value,) in connection.execute(f"SELECT {column.name} FROM {column.table.name}"):
                        json.loads(value)
    except sqlite3.DatabaseError as error:
        if remedy := passing_remedy(error):
            raise QuothError(f"Cannot check the catalog: {first_line(error)}. {remedy}") from error
        return first_line(error)
    except (TypeError, ValueError):
        return "stored text is garbled"
    return ""
