"""Words that the terminal and the pages share."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from answering import llm
from core.settings import LLMSettings


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def describe_writer(settings: LLMSettings) -> str:
    if not settings.model:
        return "Answers are quoted from your documents. Nothing leaves this machine."
    host = llm.host(settings)
    if is_loopback(urlsplit(f"//{host}").hostname or ""):
        return f"Answers are written by {settings.model}, through a server on this machine ({host})."
    return f"Answers are written by {settings.model}. Questions and passages are sent to {host}."
