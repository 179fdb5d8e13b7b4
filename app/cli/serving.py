"""The command that serves the chat."""

from typing import Annotated

from typer import Argument, Option

from app.cli import terminal
from app.cli.documents import show_report
from app.cli.options import Collection, Config, Json, open_quoth


def serve(
    paths: Annotated[list[str] | None, Argument(metavar="[PATH]...", help="Files and folders to index.")] = None,
    host: Annotated[str, Option(help="A loopback address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="The port; 0 takes a free one.")] = 8501,
    collection: Collection = None,
    as_json: Json = False,
    config: Config = None,
) -> None:
    """Index the paths, and serve the chat."""
    from app import server

    with open_quoth(collection, config) as quoth, server.reserve(host, port) as listener:
        quoth.prepare()
        if paths:
            with terminal.progress_bars() as progress:
                report = quoth.ingest(*paths, progress=progress)
            show_report(report, as_json)

        def announce(address: str) -> None:
            if as_json:
                terminal.print_json({"url": address})
            else:
                terminal.say(f"Quoth is at {address} (Ctrl-C stops it).", "bold")

        server.run(quoth, listener, announce)
