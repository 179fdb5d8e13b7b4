"""Chooses the LLM while Quoth runs, and writes the choice into the settings file."""

import os
import re
import threading
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from answering.reply import without_reasoning
from core.config import PREFIX, override
from core.errors import QuothError, UsageError, first_line
from core.models.llm import LLM
from core.redaction import public_address
from core.settings import LLMSettings
from quoth.library import Quoth

_TRIAL_SECONDS = 60
_saving = threading.Lock()


def overridden() -> dict[str, str]:
    """The `llm` settings that a variable decides, each with that variable's name."""
    variables = {key: f"{PREFIX}LLM__{key.upper()}" for key in LLMSettings.model_fields}
    return {key: variable for key, variable in variables.items() if os.environ.get(variable)}


def shown_address(settings: LLMSettings) -> str:
    return public_address(settings.base_url or "")


def propose(present: LLMSettings, **changes: Any) -> LLMSettings:
    """An empty value unsets. The key stays unless one is given or the address changes."""
    fixed = overridden()
    changes = {key: value.strip() if isinstance(value, str) else value for key, value in changes.items()}
    changes = {key: value or None for key, value in changes.items() if key not in fixed}
    if "base_url" in changes and (changes["base_url"] or "").rstrip("/") == shown_address(present).rstrip("/"):
        del changes["base_url"]
    if "base_url" in changes:
        if changes["base_url"] and not re.fullmatch(r"https?://[^\s/]+\S*", changes["base_url"]):
            raise UsageError("The address must start with http:// or https://, as in http://localhost:11434/v1.")
        if "api_key" in fixed:
            raise UsageError(f"The key in {fixed['api_key']} would go to the new address. Unset it first.")
        changes.setdefault("api_key", None)
    return override(LLMSettings(), present.model_dump(exclude_unset=True) | changes)


def try_out(settings: LLMSettings) -> str:
    """The model's reply to a greeting. No document is sent."""
    if not settings.model:
        raise UsageError("No model is named. Type the name that the server knows it by.")
    llm = LLM(override(settings, {"timeout": min(settings.timeout, _TRIAL_SECONDS)}))
    reply = without_reasoning(llm.text([{"role": "user", "content": "Reply with one word: ready"}]))
    if not reply:
        raise QuothError("The server answered, but the model said nothing. Check llm.model, or try another.")
    return reply


def save(quoth: Quoth, chosen: LLMSettings, path: Path) -> None:
    """Only what differs from the present settings is written, so no variable's value lands in the file."""
    with _saving:
        present = quoth.settings.llm
        changed = {key: value for key, value in chosen if value != getattr(present, key)}
        if "base_url" in changed:
            changed["api_key"] = chosen.api_key
        if changed.get("api_key"):
            changed["api_key"] = changed["api_key"].get_secret_value()
        try:
            _edit(path.resolve(), changed)
        except (OSError, ValueError, TOMLKitError) as error:
            raise QuothError(f"Cannot save to {path}: {first_line(error)}. Mend the file and try again.") from error
        quoth.home.settings = quoth.settings.model_copy(update={"llm": chosen})


def _edit(path: Path, changed: dict[str, Any]) -> None:
    document = tomlkit.parse(path.read_text(encoding="utf-8-sig") if path.exists() else "")
    for key, value in changed.items():
        if value is not None:
            document.setdefault("llm", tomlkit.table())[key] = value
        elif key in document.get("llm", {}):
            del document["llm"][key]
    draft = path.with_name(f"{path.name}.draft")
    draft.unlink(missing_ok=True)
    draft.touch(mode=0o600)  # before a key is in it
    draft.write_text(tomlkit.dumps(document), encoding="utf-8")
    draft.replace(path)
