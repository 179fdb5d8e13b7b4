"""How long jobs tell whoever started them where they are."""

from collections.abc import Callable

# The stage's name, the steps done, and the steps in all where that is known.
Progress = Callable[[str, int, int | None], None]


def silent(stage: str, done: int, total: int | None) -> None:
    """For callers that show no progress."""
