"""Words that the terminal and the pages share."""

import re
from collections.abc import Mapping
from typing import Any

from core import endpoints
from core.endpoints import is_loopback
from core.redaction import public_address
from core.settings import EmbeddingSettings, LLMSettings, Settings
from quoth import Quoth


def places(settings: Settings) -> dict[str, str]:
    """The home, and whatever is kept outside it."""
    url, uploads = (secret and secret.get_secret_value() for secret in (settings.catalog.url, settings.catalog.uploads))
    outside = {"catalog": url, "index": settings.qdrant.url, "uploads": uploads}
    return {"home": str(settings.home)} | {name: public_address(place) for name, place in outside.items() if place}


def describe_tuned(tuned: Mapping[str, Mapping[str, Any]]) -> str:
    return ", ".join(f"{section}.{key} = {value}" for section, values in tuned.items() for key, value in values.items())


def describe_writer(quoth: Quoth) -> str:
    settings, writes = quoth.settings, quoth.settings.answer.writer == "auto"
    embedded = f" Dense vectors are made by {_where(settings, 'embeddings')}" if settings.embeddings.model else ""
    if settings.llm.model and writes:
        judged = f" Doubtful sentences are checked by {_where(settings, 'judge')}" if settings.judge.model else ""
        return f"Answers are written by {_where(settings, 'llm')}{judged}{embedded}"
    judged = f" Evaluations are judged by {_where(settings, 'judge')}" if settings.judge.model else ""
    privacy = judged + embedded or " Nothing leaves this machine." * (len(places(settings)) == 1)
    absence = quoth.home.models.built_in().absence if settings.writes_built_in else ""
    if settings.writes_built_in and not absence:
        return f"Answers are written by the built-in model, {settings.models.writer}.{privacy}"
    return f"{absence} Answers are quoted from your documents.{privacy}".lstrip()


def _where(settings: Settings, section: str) -> str:
    server: LLMSettings | EmbeddingSettings = getattr(settings, section)
    if missing := endpoints.lack(server, section):
        return f"{server.model}, but {missing}"
    host = endpoints.host(server)
    if is_loopback(re.sub(r":\d*$", "", host).strip("[]")):
        return f"{server.model}, through a server on this machine ({host})."
    return f"{server.model}. Questions and passages are sent to {host}."
