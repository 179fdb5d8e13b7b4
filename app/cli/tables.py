"""Commands that list tables and query them."""

import sys
from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option

from app.cli import terminal
from app.cli.options import Collection, Config, Json, Since, Sources, Types, Until, Where, make_filters, open_quoth
from core.errors import UsageError
from core.text.spreadsheets import as_csv_text, cell_text
from core.text.words import counted, listed

_MOST_SOURCES = 3  # that a line names


def tables(
    sources: Sources = None,
    types: Types = None,
    since: Since = None,
    until: Until = None,
    where: Where = None,
    collection: Collection = None,
    as_json: Json = False,
    config: Config = None,
) -> None:
    """List the tables that `quoth sql` can query."""
    with open_quoth(collection, config) as quoth:
        found = quoth.tables(make_filters(sources, types, since, until, where))
    if as_json:
        terminal.print_json({"tables": list(map(asdict, found))})
        return
    for table in found:
        files = listed(table.sources, most=_MOST_SOURCES)
        terminal.say(f"{table.name}: {counted(table.rows, 'row')} from {files}", "bold")
        terminal.say(f"  {', '.join(f'{column.name} {column.type}' for column in table.columns)}")
    if not found:
        terminal.say("These documents have no tables.")


def sql(
    query: Annotated[str, Argument(metavar="QUERY")],
    as_csv: Annotated[bool, Option("--csv", help="Print CSV, with ' before a text that is like a formula.")] = False,
    sources: Sources = None,
    types: Types = None,
    since: Since = None,
    until: Until = None,
    where: Where = None,
    collection: Collection = None,
    as_json: Json = False,
    config: Config = None,
) -> None:
    """Run a read-only query, in DuckDB's SQL, over the tables that `quoth tables` lists.

    Notices go to standard error. With no table, it is a calculator.
    """
    from answering.tables.engine import warm_up

    if as_csv and as_json:
        raise UsageError("Choose one of --csv and --json.")
    warm_up()
    with open_quoth(collection, config) as quoth:
        result = quoth.sql(query, make_filters(sources, types, since, until, where))
    if as_json:
        terminal.print_json(result.to_json())
    elif as_csv:
        text = as_csv_text([result.columns, *result.rows]).replace("\r\n", "\n")
        sys.stdout.write(terminal.plain(text).plain if sys.stdout.isatty() else text)
    else:
        terminal.print_table(result.columns, [list(map(cell_text, row)) for row in result.rows])
    for notice in result.notices:
        terminal.note(notice, "yellow")
