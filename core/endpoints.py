"""Where an OpenAI-compatible server is, which key it may be sent, and what its refusals mean."""

import os
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from core.redaction import public_address, redacted
from core.settings import EmbeddingSettings, LLMSettings

if TYPE_CHECKING:
    import openai

OPENAI = "https://api.openai.com/v1"

_NO_KEY = "none"  # the client refuses an empty key
_REMEDIES = {
    401: "Check {0}.api_key.",
    403: "Check {0}.api_key.",
    404: "Check {0}.model, and that {0}.base_url ends as the server expects, often in /v1.",
    429: "It is busy or the quota is spent; try again later.",
}


def endpoint(settings: LLMSettings | EmbeddingSettings) -> tuple[str, str]:
    """The address and the key. The environment's key goes only to where the environment points."""
    ambient = (os.environ.get("OPENAI_BASE_URL") or OPENAI).rstrip("/")
    address = (settings.base_url or ambient).rstrip("/")
    if settings.api_key:
        return address, settings.api_key.get_secret_value()
    key = os.environ.get("OPENAI_API_KEY") if address in (ambient, OPENAI) else None
    return address, key or _NO_KEY


def host(settings: LLMSettings | EmbeddingSettings) -> str:
    """For messages: an address may hold a password."""
    return urlsplit(public_address(endpoint(settings)[0])).netloc


def without_key(said: object, key: str) -> str:
    """Servers quote a wrong key back."""
    return redacted(said, key="" if key == _NO_KEY else key)


def refusal(error: "openai.APIStatusError", key: str, section: str, remedy: str = "Check the server's log.") -> str:
    """Follows the server's name in a message. `remedy` is for a status that does not point to a setting."""
    said = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
    remedy = _REMEDIES.get(error.status_code, remedy).format(section)
    return f"answered {error.status_code} ({without_key(said or 'no reason given', key)}). {remedy}"
