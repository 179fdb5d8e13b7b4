"""Keeps some of a table's rows from passing for all of them."""

from collections.abc import Iterable

import regex

from answering.citing import Quote

_WHOLE = regex.compile(
    r"\b(?:how many|total|sum|average|mean|count|number of|altogether|in all|there are|highest|lowest|largest"
    r"|smallest|cheapest|most|fewest|least|list all)\b",
    regex.IGNORECASE,
)


def needs_more_rows(text: str, quotes: Iterable[Quote]) -> bool:
    """The text speaks of a count, a total or an extreme, and the rows that are quoted do not state one."""
    rows = [quote.text for quote in quotes if quote.in_cut_table]
    return bool(rows and _WHOLE.search(text)) and not all(map(_WHOLE.search, rows))
