"""Where an OpenAI-compatible server is, which key it may be sent, and what its refusals mean."""

import os
import re
from ipaddress import ip_address
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl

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


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def endpoint(settings: LLMSettings | EmbeddingSettings) -> tuple[str, str]:
    """The address and the key. The environment's key goes only to where the environment points."""
    ambient = (os.environ.get("OPENAI_BASE_URL") or OPENAI).rstrip("/")
    address = (settings.base_url or ambient).rstrip("/")
    if settings.api_key:
        return address, settings.api_key.get_secret_value()
    key = os.environ.get("OPENAI_API_KEY") if address in (ambient, OPENAI) else None
    return address, key or _NO_KEY


def lack(settings: LLMSettings | EmbeddingSettings, section: str) -> str:
    """Why nothing may be sent. A model's name alone, such as llama3.2, is no wish to send documents to OpenAI."""
    if endpoint(settings)[1] != _NO_KEY or not _is_openai(settings):
        return ""
    return (
        f"{section}.model has no server, so nothing is sent. Set {section}.base_url, such as "
        f"http://127.0.0.1:11434/v1 for Ollama, or {section}.api_key for OpenAI."
    )


def client_options(settings: LLMSettings | EmbeddingSettings) -> dict[str, Any]:
    """For OpenAI's client, which would add its paths after a query, and send OpenAI's ids to any server."""
    from openai import omit

    address, key = endpoint(settings)
    place, _, query = address.partition("?")
    headers: dict[str, Any] = {} if _is_openai(settings) else {"OpenAI-Organization": omit, "OpenAI-Project": omit}
    parameters = dict(parse_qsl(query))
    if "api-version" in parameters and key != _NO_KEY:  # Azure's older form takes the key in a header of its own
        headers["api-key"] = key
    base = re.sub(r"/(?:chat/completions|embeddings)$", "", place)
    return {"base_url": base, "api_key": key, "default_query": parameters, "default_headers": headers}


def _is_openai(settings: LLMSettings | EmbeddingSettings) -> bool:
    return bool(re.fullmatch(r"(?:\w+\.)?api\.openai\.com(?::443)?", host(settings).lower()))


def host(settings: LLMSettings | EmbeddingSettings) -> str:
    """The host alone, for messages: an address may hold a password."""
    return re.split("[/?]", public_address(endpoint(settings)[0]).partition("://")[2])[0]


def without_key(said: object, key: str) -> str:
    """Servers quote a wrong key back."""
    return redacted(said, key="" if key == _NO_KEY else key)


def refusal(error: "openai.APIStatusError", key: str, section: str, remedy: str = "Check the server's log.") -> str:
    """Follows the server's name in a message. `remedy` is for a status that does not point to a setting."""
    said = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
    remedy = _REMEDIES.get(error.status_code, remedy).format(section)
    return f"answered {error.status_code} ({without_key(said or 'no reason given', key)}). {remedy}"
