"""Downloads a large model into a folder of Quoth's own, going on where an earlier try stopped.

The hub's `snapshot_download` begins a file anew in each process, and the default model is nearly all one file.
"""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from core.background import Progress
from core.default_models import REVISIONS
from core.errors import ModelError

_SUFFIXES = (".json", ".jinja", ".txt", ".model", ".safetensors")
_SHA256_DIGITS = 64
_PATIENCE_SECONDS = 30


@dataclass(frozen=True)
class RemoteFile:
    name: str
    address: str
    size: int
    etag: str  # of a large file, its SHA-256


def list_files(name: str) -> tuple[str, list[RemoteFile]]:
    """The pinned or else the latest revision, and those of its files that a conversion reads."""
    import huggingface_hub as hub

    model = hub.model_info(name, revision=REVISIONS.get(name), timeout=_PATIENCE_SECONDS)
    files = []
    for file in (each.rfilename for each in model.siblings or ()):
        if file.endswith(_SUFFIXES) and Path(file).name == file:
            address = hub.hf_hub_url(name, file, revision=model.sha)
            found = hub.get_hf_file_metadata(address, timeout=_PATIENCE_SECONDS)
            files.append(RemoteFile(file, address, found.size or 0, found.etag or ""))
    return str(model.sha), files


def bytes_held(files: list[RemoteFile], folder: Path) -> int:
    return sum(path.stat().st_size for file in files if (path := folder / file.name).exists())


def download(files: list[RemoteFile], folder: Path, progress: Progress) -> None:
    from huggingface_hub.file_download import http_get
    from huggingface_hub.utils import build_hf_headers, tqdm  # type: ignore[attr-defined]

    total = sum(file.size for file in files) // 10**6

    class Reporting(tqdm):
        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"disable": True})  # type: ignore[no-untyped-call]

        def update(self, n: float | None = 1) -> None:
            progress("Downloading, in MB", bytes_held(files, folder) // 10**6, total)

    folder.mkdir(parents=True, exist_ok=True)
    for file in files:
        path = folder / file.name
        with path.open("ab") as target:
            sizes: dict[str, Any] = {"resume_size": target.tell(), "expected_size": file.size or None}
            http_get(file.address, target, headers=build_hf_headers(), tqdm_class=Reporting, **sizes)
        if len(file.etag) == _SHA256_DIGITS and _sha256(path) != file.etag:
            path.unlink()
            raise ModelError(f"{file.name} arrived damaged")
    progress("Downloading, in MB", total, total)


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
