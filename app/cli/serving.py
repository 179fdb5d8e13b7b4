"""Commands that serve: the chat with the API, and MCP."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from app.cli import terminal
from app.cli.documents import show_report
from app.cli.options import Collection, Config, FollowLinks, Json, open_quoth
from core.background import in_background

if TYPE_CHECKING:
    from quoth import Quoth

_HEAD_START_SECONDS = 20
_STOPPING_SECONDS = 5


def serve(
    paths: Annotated[
        list[str] | None, Argument(metavar="[PATH]...", help="Files, folders, sitemaps and stores to index.")
    ] = None,
    host: Annotated[str, Option(help="The address to listen on. Beyond loopback, make a token first.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="The port; 0 takes a free one.")] = 8501,
    follow_links: FollowLinks = False,
    collection: Collection = None,
    as_json: Json = False,
    config: Config = None,
) -> None:
    """Index the paths, follow their changes, and serve the chat and the API."""
    from app.serve import reserve, run
    from core.endpoints import is_loopback
    from ingestion.sources.targets import sources_for

    def announce(address: str) -> None:
        terminal.result({"url": address}, f"Quoth is at {address} (Ctrl-C stops it).", as_json)
        if not is_loopback(host):
            terminal.note("Tokens and documents cross the network unencrypted. Put a TLS proxy in front.", "yellow")

    with open_quoth(collection, config) as quoth, reserve(quoth, host, port) as listener:
        sources_for(paths or [], {})  # a missing driver is told before the server starts
        quoth.prepare()
        with (
            _following(quoth, paths, follow_links, as_json) if paths else nullcontext(),
            terminal.progress_bars() as progress,
        ):
            quoth.prepare_writer(progress, wait=False)
            run(quoth, listener, announce, config)


def mcp(collection: Collection = None, config: Config = None) -> None:
    """Offer a collection's search, answers, text and tables to an MCP client, on standard input and output."""
    from app import mcp_server

    with open_quoth(collection, config) as quoth:
        mcp_server.build(quoth).run("stdio")


@contextmanager
def _following(quoth: "Quoth", paths: list[str], follow_links: bool, as_json: bool) -> Iterator[None]:
    """A small folder is indexed before the chat opens. A large one goes on behind it."""
    stop, indexed = threading.Event(), threading.Event()

    def follow() -> None:
        with terminal.progress_bars() as progress:
            for report in quoth.watch(*paths, progress=progress, stop=stop, follow_links=follow_links):
                show_report(report, as_json)
                indexed.set()

    follower = in_background(follow)
    try:
        indexed.wait(_HEAD_START_SECONDS)
        yield
    finally:
        stop.set()
        follower.join(_STOPPING_SECONDS)
