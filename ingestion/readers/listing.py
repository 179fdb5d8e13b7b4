"""Names places in a warning without letting it grow with the file."""

from collections.abc import Sequence

_MOST_NAMED = 10


def some_of(noun: str, places: Sequence[object]) -> str:
    """Such as "line 4" or "cells B2, B3"."""
    named = ", ".join(map(str, places[:_MOST_NAMED]))
    rest = f" and {len(places) - _MOST_NAMED} more" if len(places) > _MOST_NAMED else ""
    return f"{noun}{'s' * (len(places) > 1)} {named}{rest}"
