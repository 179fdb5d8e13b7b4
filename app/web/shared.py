"""The one Quoth that every visitor's page uses."""

from quoth import Quoth

_served: list[Quoth] = []


def serve_from(quoth: Quoth) -> None:
    _served[:] = [quoth]


def served() -> Quoth:
    return _served[0]
