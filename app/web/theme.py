"""The theme, as options for Streamlit, which would look for it only in the working folder."""

import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

_INSTALLED = Path(__file__).with_name("theme.toml")
_CHECKOUT = Path(__file__).parents[2] / ".streamlit" / "config.toml"


def options() -> dict[str, Any]:
    path = _INSTALLED if _INSTALLED.exists() else _CHECKOUT
    return dict(_flattened(tomllib.loads(path.read_text(encoding="utf-8"))))


def _flattened(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
