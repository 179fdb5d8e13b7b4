"""Words that the terminal and the pages share."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from core import endpoints
from core.redaction import public_address
from core.settings import EmbeddingSettings, LLMSettings, Settings
from quoth import Quoth


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def places(settings: Settings) -> dict[str, str]:
    """The home, and whatever is kept outside it."""
    url, uploads = (secret and secret.get_secret_value() for secret in (settings.catalog.url, settings.catalog.uploads))
    outside = {"catalog": url, "index": settings.qdrant.url, "uploads": uploads}
    return {"home": str(settings.home)} | {name: public_address(place) for name, place in outside.items() if place}


def describe_writer(quoth: Quoth) -> str:
    settings = quoth.settings
    embedded = f" Dense vectors are made by {_where(settings.embeddings)}" if settings.embeddings.model else ""
    if settings.llm.model and settings.answer.writer == "auto":
        judged = f" Doubtful sentences are checked by {_where(settings.judge)}" if settings.judge.model else ""
        return f"Answers are written by {_where(settings.llm)}{judged}{embedded}"
    privacy = embedded or " Nothing leaves this machine." * (len(places(settings)) == 1)
    absence = quoth.workspace.built_in().absence if settings.writes_built_in else ""
    if settings.writes_built_in and not absence:
        return f"Answers are written by the built-in model, {settings.models.writer}.{privacy}"
    return f"{absence} Answers are quoted from your documents.{privacy}".lstrip()


def _where(settings: LLMSettings | EmbeddingSettings) -> str:
    host = endpoints.host(settings)
    if is_loopback(urlsplit(f"//{host}").hostname or ""):
        return f"{settings.model}, through a server on this machine ({host})."
    return f"{settings.model}. Questions and passages are sent to {host}."
