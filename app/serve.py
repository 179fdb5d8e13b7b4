"""Serves the chat and the API on one port."""

import asyncio
import logging
import socket
import threading
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import streamlit as st
import uvicorn
from starlette.applications import Starlette
from starlette.routing import Mount
from starlette.types import ASGIApp, Receive, Scope, Send
from streamlit.web import bootstrap

from app.api import application, metrics
from app.server import pages, paths, shared
from app.server.gate import Gate
from app.web import downloads, theme
from core.endpoints import is_loopback
from core.errors import QuothError, UsageError
from quoth import Quoth

# Set here because an installed Quoth has no working folder of its own, and safety must not rest on a file.
_STREAMLIT_OPTIONS = {
    "browser.gatherUsageStats": False,
    "server.headless": True,
    "server.fileWatcherType": "none",
    "server.enableCORS": False,  # its check of origins asks an outside service; the gate does that job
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


class _Server(uvicorn.Server):
    def __init__(self, site: ASGIApp, stopping: threading.Event) -> None:
        super().__init__(uvicorn.Config(site, log_level="error", timeout_graceful_shutdown=2))
        self._stopping = stopping
        logging.getLogger("uvicorn.error").addFilter(_is_no_cancellation)
        logging.getLogger("python_multipart").setLevel(logging.CRITICAL)  # the sender of a bad form is told instead

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._stopping.set()
        await super().shutdown(sockets)


def _is_no_cancellation(record: logging.LogRecord) -> bool:
    """Ctrl-C would print a traceback for each request that it cuts off."""
    return not (record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError))


def reserve(quoth: Quoth, host: str, port: int) -> socket.socket:
    """Takes the port before any slow work, so that a busy one is told at once."""
    if not is_loopback(host) and all(token.revoked for token in quoth.home.tokens.every()):
        raise UsageError(
            f"Anyone who can reach {host} could read your documents. Run `quoth token create NAME`, or use 127.0.0.1."
        )
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = f"Cannot listen on port {port} of {host}: {error.strerror}."
        raise QuothError(f"{cause} Choose another with --port or --host.") from error


def run(quoth: Quoth, listener: socket.socket, announce: Callable[[str], None], config: Path | None = None) -> None:
    """`config` is the settings file, where it is not the home's own."""
    page = st.App(Path(theme.__file__).with_name("main.py"))
    largest = {"server.maxUploadSize": quoth.settings.ingest.max_megabytes}
    bootstrap.load_config_options(theme.options() | _STREAMLIT_OPTIONS | pages.STREAMLIT_OPTIONS | largest)
    chat = pages.PageGuard(Starlette(routes=[downloads.ROUTE, Mount("/", page)], lifespan=page.lifespan()))
    host, port = listener.getsockname()[:2]
    served = shared.serve_from(quoth, config or quoth.settings.home / "quoth.toml")
    with closing(served.indexer):
        site = assemble(served, chat, exposed=not is_loopback(host))
        announce(f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}")
        _Server(site, served.stopping).run([listener])


def assemble(served: shared.Served, chat: ASGIApp, *, exposed: bool) -> ASGIApp:
    registry = metrics.new_registry(served.quoth)
    api = application.build(served, registry)

    async def divide(scope: Scope, receive: Receive, send: Send) -> None:
        await (api if scope["type"] == "http" and paths.is_api(scope["path"]) else chat)(scope, receive, send)

    return metrics.Metered(Gate(divide, served.quoth.home.tokens, exposed=exposed), registry)
