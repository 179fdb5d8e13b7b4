"""Finds a model's files: in a folder, in Hugging Face's cache, or by downloading them once."""

import hashlib
import json
import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from core.default_models import REVISIONS
from core.errors import ModelError, first_line

# Repositories often hold the same weights in five more formats.
_WANTED = ["*.json", "*.txt", "*.model", "*.safetensors"]
_OLDER_WEIGHTS = ["*pytorch_model*.bin"]

log = logging.getLogger("quoth")


def is_folder(name: str) -> bool:
    return Path(name).expanduser().is_dir()


def locate(name: str, revision: str | None = None) -> tuple[Path, str]:
    """The model's folder and revision. A folder of the user's has the digest of its files as revision."""
    if is_folder(name):
        folder = Path(name).expanduser()
        found = _digest(folder)
        if revision not in (None, found):
            raise ModelError(f"The model in {name} has changed since the collection was built. Run `quoth reindex`.")
        return folder, found
    folder = _with_weights(name, partial(_snapshot, name, revision or REVISIONS.get(name)))
    return folder, folder.name


def cached_language_model(name: str) -> Path | None:
    """Its folder in Hugging Face's cache, at its pinned revision, if all that a conversion reads is sound."""
    from huggingface_hub import try_to_load_from_cache

    if not isinstance(config := try_to_load_from_cache(name, "config.json", revision=REVISIONS.get(name)), str):
        return None
    folder = Path(config).parent
    with suppress(OSError, ValueError, KeyError):
        index = folder / "model.safetensors.index.json"
        weights = json.loads(index.read_bytes())["weight_map"].values() if index.exists() else ["model.safetensors"]
        has_template = "chat_template" in json.loads((folder / "tokenizer_config.json").read_bytes())
        needed = {"config.json", "tokenizer.json", *weights, *(() if has_template else ["chat_template.jinja"])}
        if all(_is_whole(path) if (path := folder / file).is_symlink() else path.exists() for file in needed):
            return folder
    return None


def mend(name: str, revision: str) -> bool:
    """Downloads what is damaged or missing in Hugging Face's cache, and says whether that mended anything."""
    from huggingface_hub import snapshot_download

    if is_folder(name):
        return False
    folder = locate(name, revision)[0]
    for path in [path for path in folder.rglob("*") if path.is_symlink() and not _is_whole(path)]:
        log.warning("The downloaded %s of %s is damaged, so it is fetched again.", path.name, name)
        path.resolve().unlink(missing_ok=True)
        path.unlink()
    held = set(folder.rglob("*"))
    _with_weights(name, lambda patterns: Path(snapshot_download(name, revision=revision, allow_patterns=patterns)))
    return any(not path.is_symlink() or _is_whole(path) for path in set(folder.rglob("*")) - held)


def _with_weights(name: str, fetch: Callable[[list[str]], Path]) -> Path:
    """Fetches the wanted files, and weights in the older format only where there are no others."""
    try:
        folder = fetch(_WANTED)
        return folder if any(folder.rglob("*.safetensors")) else fetch(_WANTED + _OLDER_WEIGHTS)
    except Exception as error:  # the hub's client raises a dozen unrelated types
        raise ModelError(
            f"Cannot download the model {name}: {first_line(error)}. "
            "Check its name and the network, or name a folder that holds it."
        ) from error


def _is_whole(link: Path) -> bool:
    """The cache names each file by its digest: SHA-256 for a large one, and git's own for the rest."""
    if not (blob := link.resolve()).exists():
        return False
    digest = hashlib.sha256() if len(blob.name) == 64 else hashlib.sha1(b"blob %d\0" % blob.stat().st_size)
    with blob.open("rb") as file:
        return hashlib.file_digest(file, lambda: digest).hexdigest() == blob.name


def _snapshot(name: str, revision: str | None, patterns: list[str]) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import LocalEntryNotFoundError

    with suppress(LocalEntryNotFoundError):  # also raised for a download that was interrupted
        return Path(snapshot_download(name, revision=revision, allow_patterns=patterns, local_files_only=True))
    return Path(snapshot_download(name, revision=revision, allow_patterns=patterns))


def _digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(path for pattern in _WANTED + _OLDER_WEIGHTS for path in folder.rglob(pattern)):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:40]
