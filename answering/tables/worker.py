"""The process in which DuckDB runs. Each request brings its tables, and nothing outlasts it."""

import pickle
import sys
from contextlib import suppress
from typing import Any

import duckdb

from core.system import cores

_SETTINGS: dict[str, Any] = {
    "enable_external_access": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "temp_directory": "",  # or rows would be spilled to the disk
    "threads": cores(),
    "ieee_floating_point_ops": False,  # with the next, a division by zero gives NULL
    "error_on_division_by_zero": False,
    "lock_configuration": True,
}


def _run(
    database: duckdb.DuckDBPyConnection, tables: dict[str, Any], query: str, probes: list[str], most_rows: int
) -> tuple[Any, ...]:
    statements = database.extract_statements(query)
    if len(statements) != 1 or statements[0].type != duckdb.StatementType.SELECT:
        raise duckdb.Error("Tables can only be read. Write one SELECT.")
    for name, table in tables.items():
        database.register(name, table if "rowid" in query.lower() else table.drop_columns("rowid"))
    result = database.execute(statements[0])
    names, rows = [each[0] for each in result.description], result.fetchmany(most_rows + 1)
    database.abort()
    for name, table in tables.items():
        database.register(name, table)
    return names, rows, [_probe(database, probe) for probe in probes]


def _probe(database: duckdb.DuckDBPyConnection, query: str) -> Any:
    with suppress(duckdb.Error):  # a correlated subquery cannot run alone
        return database.sql(query).to_arrow_table()
    return None


def main() -> None:
    with suppress(EOFError, BrokenPipeError, KeyboardInterrupt):
        while True:
            # Opening takes longer than most queries, so it is done before one comes.
            with duckdb.connect(config=_SETTINGS) as database:
                try:
                    reply: object = _run(database, *pickle.load(sys.stdin.buffer))
                except (duckdb.Error, OverflowError, ValueError) as error:
                    reply = str(error)
                pickle.dump(reply, sys.stdout.buffer)
                sys.stdout.buffer.flush()
                del reply


if __name__ == "__main__":
    main()
