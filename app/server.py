"""Serves the chat on loopback."""

import socket
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

import streamlit as st
import uvicorn
from fastapi import FastAPI
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit.web import bootstrap

from app.web import shared, theme
from app.wording import is_loopback
from core.errors import QuothError, UsageError
from quoth import Quoth

# Set here because an installed Quoth has no working folder of its own, and safety must not rest on a file.
_STREAMLIT_OPTIONS = {
    "browser.gatherUsageStats": False,
    "server.headless": True,
    "server.fileWatcherType": "none",
    "server.enableCORS": False,  # its check of origins asks an outside service; LocalOnly does that job
    "server.enableXsrfProtection": False,
    "server.baseUrlPath": "",
    "server.enableAgentApi": False,
    "server.enableStaticServing": False,
    "client.showErrorLinks": False,
    "client.toolbarMode": "minimal",
    "client.showErrorDetails": "type",
    "runner.magicEnabled": False,
    "logger.level": "error",
}
# A second guard, behind the escaping of text: the browser fetches nothing from elsewhere, and no site frames the page.
_CONTENT_POLICY = "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; frame-ancestors 'none'"


class LocalOnly:
    """Refuses requests that a web page from elsewhere makes through the user's browser."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).setdefault("content-security-policy", _CONTENT_POLICY)
            await send(message)

        if scope["type"] == "lifespan" or _is_local(Headers(scope=scope)):
            await self._app(scope, receive, send_with_policy)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            await PlainTextResponse("Quoth answers only its own page on this machine.", 403)(scope, receive, send)


def _is_local(headers: Headers) -> bool:
    host = headers.get("host", "")
    try:
        named_here = is_loopback(urlsplit(f"//{host}").hostname or "")
    except ValueError:
        return False
    return named_here and headers.get("origin") in (None, f"http://{host}")


def reserve(host: str, port: int) -> socket.socket:
    """Takes the port before any slow work, so that a busy one is told at once."""
    if not is_loopback(host):
        raise UsageError(f"Anyone who can reach {host} could read your documents. Use 127.0.0.1.")
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise QuothError(f"Cannot listen on port {port}: {error.strerror}. Choose another with --port.") from error


def run(quoth: Quoth, listener: socket.socket, announce: Callable[[str], None], config: Path | None = None) -> None:
    """`config` is the settings file, where it is not the home's own."""
    page = st.App(Path(shared.__file__).with_name("main.py"))
    largest = {"server.maxUploadSize": quoth.settings.ingest.max_megabytes}
    bootstrap.load_config_options(theme.options() | _STREAMLIT_OPTIONS | largest)
    application = FastAPI(lifespan=page.lifespan(), openapi_url=None)
    application.mount("/", page)
    host, port = listener.getsockname()[:2]
    announce(f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}")
    options = uvicorn.Config(LocalOnly(application), log_level="error", timeout_graceful_shutdown=2)
    with closing(shared.serve_from(quoth, config or quoth.settings.home / "quoth.toml").indexer):
        uvicorn.Server(options).run([listener])
