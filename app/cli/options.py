"""Options that several commands take."""

from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from core.errors import UsageError

if TYPE_CHECKING:
    from quoth import Filters, Quoth


class Mode(StrEnum):
    HYBRID = "hybrid"
    KEYWORD = "keyword"
    DENSE = "dense"


class Fusion(StrEnum):
    RRF = "rrf"
    RELATIVE = "relative"


Collection = Annotated[str | None, Option("--collection", "-c", metavar="NAME", help="The collection to use.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Config = Annotated[Path | None, Option("--config", help="A settings file to use instead of quoth.toml.")]
FollowLinks = Annotated[
    bool, Option("--follow-links", help="Also read the pages that links lead to under each address.")
]

Sources = Annotated[list[str] | None, Option("--source", metavar="GLOB", help="Only sources that match.")]
Types = Annotated[list[str] | None, Option("--type", metavar="EXT", help="Only files of this type, such as pdf.")]
Since = Annotated[datetime | None, Option(formats=["%Y-%m-%d"], help="Only files changed on or after this day.")]
Until = Annotated[datetime | None, Option(formats=["%Y-%m-%d"], help="Only files changed on or before this day.")]
Where = Annotated[list[str] | None, Option("--meta", metavar="KEY=VALUE", help="Only documents with this field.")]


def open_quoth(collection: str | None, config: Path | None, **sections: Any) -> "Quoth":
    from quoth import Quoth, load_settings

    return Quoth(load_settings(config, collection=collection, **sections))


def make_filters(sources: Sources, types: Types, since: Since, until: Until, where: Where) -> "Filters":
    from quoth import Filters

    days = [moment.date() if moment else None for moment in (since, until)]
    return Filters(sources or (), types or (), days[0], days[1], key_values(where))


def key_values(pairs: list[str] | None) -> dict[str, list[str]]:
    fields: dict[str, list[str]] = {}
    for pair in pairs or ():
        key, equals, value = pair.partition("=")
        if not equals or not key.strip():
            raise UsageError(f"'{pair}' is not a field. Write it as key=value.")
        fields.setdefault(key.strip(), []).append(value.strip())
    return fields
