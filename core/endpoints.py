"""Where an OpenAI-compatible server is, and which key it may be sent."""

import os
from urllib.parse import urlsplit

from core.settings import EmbeddingSettings, LLMSettings

OPENAI = "https://api.openai.com/v1"


def endpoint(settings: LLMSettings | EmbeddingSettings) -> tuple[str, str]:
    """The address and the key. The environment's key goes only to where the environment points."""
    ambient = (os.environ.get("OPENAI_BASE_URL") or OPENAI).rstrip("/")
    address = (settings.base_url or ambient).rstrip("/")
    if settings.api_key:
        return address, settings.api_key.get_secret_value()
    key = os.environ.get("OPENAI_API_KEY") if address in (ambient, OPENAI) else None
    return address, key or "none"  # the client refuses an empty key


def host(settings: LLMSettings | EmbeddingSettings) -> str:
    """For messages: an address may hold a password."""
    return urlsplit(endpoint(settings)[0]).netloc.rpartition("@")[2]
