"""Commands for the home folder as a whole."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from app.cli import terminal
from app.cli.options import Config, Json


def backup(
    target: Annotated[Path, Argument(metavar="FILE", help="The file to write.")],
    as_json: Json = False,
    config: Config = None,
) -> None:
    """Write every collection to one file. Other Quoth processes may go on working."""
    from core.storage.backup import back_up
    from quoth import load_settings

    settings = load_settings(config)
    back_up(settings.home, target.absolute(), settings.catalog)
    terminal.result({"file": str(target)}, f"Wrote {target}.", as_json)


def restore(
    source: Annotated[Path, Argument(metavar="FILE", help="A file that `quoth backup` wrote.")],
    force: Annotated[bool, Option("--force", help="Replace the collections that the home holds.")] = False,
    as_json: Json = False,
    config: Config = None,
) -> None:
    """Bring back a backup, and rebuild its indexes without parsing or embedding."""
    from core.storage import backup
    from quoth import Quoth, load_settings

    settings = load_settings(config)
    backup.restore(settings.home, source, settings.catalog, replace=force)
    with Quoth(settings) as quoth:
        quoth.home.erase_deleted()
        collections = quoth.home.collections.every()
        for collection in collections:
            collection.optimize()
    names = [each.name for each in collections]
    terminal.result({"collections": names}, f"Restored: {', '.join(names) or 'an empty home'}.", as_json)
