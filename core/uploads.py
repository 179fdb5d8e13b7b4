"""Where uploaded files are kept. Each is named by its content, so neither its name nor the home's path matters."""

from pathlib import Path

from filelock import FileLock

from core.catalog import documents
from core.catalog.database import Catalog

PREFIX = "upload:/"  # of an uploaded document's location


def kept_file(home: Path, sha256: str) -> Path:
    return home / "uploads" / sha256


def keeping(home: Path) -> FileLock:
    """Held from a file's arrival until its document is stored, since it looks unused in between."""
    return FileLock(home / "uploads.lock")


def erase_unused(home: Path, catalog: Catalog) -> None:
    if not (home / "uploads").is_dir():
        return
    with keeping(home), catalog.read() as connection:
        used = {document.sha256 for document in documents.located_under(connection, PREFIX)}
        for path in (home / "uploads").glob("[0-9a-f]" * 64):
            if path.name not in used:
                path.unlink()
