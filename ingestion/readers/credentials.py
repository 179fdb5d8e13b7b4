"""Tells files that hold keys and passwords from documents, and takes private keys out of documents."""

import re
from dataclasses import replace
from pathlib import Path, PurePath

from core.documents import Parsed
from core.redaction import CREDENTIAL

LEFT_OUT = "a key or credentials"

_LARGEST = 32_000  # bytes
_SETTINGS = {".cfg", ".conf", ".ini", ".json", ".properties", ".toml", ".xml", ".yaml", ".yml"}
_NOTES = {".csv", ".log", ".text", ".tsv", ".txt"}
_NAME = r"credentials?|creds|secrets?|passwords?|(?:api|access)[-_ ]?keys?|id_(?:rsa|dsa|ecdsa|ed25519)|kubeconfig"
_SETTINGS_NAME = re.compile(rf"(?<![a-z])(?:{_NAME})(?![a-z])")
_NOTE_NAME = re.compile(rf"(?:\w+_)?(?:{_NAME})(?: ?\(\d+\))?(?:\.\w+)*")
_KEY_START = re.compile(r"-{4,5} ?BEGIN [A-Z\d ]*PRIVATE KEY(?: BLOCK)? ?-{4,5}|PuTTY-User-Key-File-\d:")
_KEY_EDGE = re.compile(rf"({_KEY_START.pattern}|-{{4,5}} ?END |Private-MAC:)")
_KEY_LINES = re.compile(r"[A-Za-z\d+/]{40,}(?:(?:\s|\\n)+[A-Za-z\d+/]{40,})*(?:\s[A-Za-z\d+/]+=*(?=\s*(?:-|$)))?=*")
_ASSIGNMENT = re.compile(
    r"""(?:^|[{,])[ \t]*(?:export )?["']?([\w.-]{1,80})["']?[ \t]*[:=][ \t]*["']?[^\s"'{\[$<]""", re.M
)


def is_credential_file(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return holds_credentials(path.name, file.read(_LARGEST + 1))
    except OSError:  # which reading it will tell
        return False


def holds_credentials(name: str, data: bytes) -> bool:
    """Whether that is what the file is for: by its name, or because they make up most of it."""
    path = PurePath(name.lower())
    is_settings = path.suffix in _SETTINGS
    if _SETTINGS_NAME.search(path.stem) if is_settings else path.suffix in _NOTES and _NOTE_NAME.fullmatch(path.stem):
        return True
    if len(data) > _LARGEST or path.suffix == ".zip":  # whose files are judged one by one
        return False
    text = data.replace(b"\0", b"").decode("latin-1")  # the marks are ASCII, in UTF-16 too
    if _KEY_START.search(text):
        return _is_mostly_key(text)
    keys = _ASSIGNMENT.findall(text) if is_settings else []
    return 2 * sum(bool(CREDENTIAL.search(key) or key.lower().endswith("token")) for key in keys) > len(keys)


def without_private_keys(parsed: Parsed) -> Parsed:
    """A key may run over several blocks."""
    if not any("PRIVATE KEY" in block.text or "PuTTY" in block.text for block in parsed.blocks):
        return parsed
    blocks, is_inside = [], False
    for block in parsed.blocks:
        parts = _KEY_EDGE.split(block.text)
        for at, part in enumerate(parts):
            if at % 2:
                is_inside = bool(_KEY_START.fullmatch(part))
            elif is_inside:
                parts[at] = _KEY_LINES.sub("[left out]", part)
        text = "".join(parts)
        blocks.append(block if text == block.text else replace(block, text=text))
        is_inside = is_inside and (len(parts) > 1 or text != block.text)  # or it was only mentioned
    if blocks == parsed.blocks:
        return parsed
    return replace(parsed, blocks=blocks, warnings=[*parsed.warnings, "A private key in it was left out."])


def _is_mostly_key(text: str) -> bool:
    return sum(map(len, _KEY_LINES.findall(text))) > len(text) / 2
