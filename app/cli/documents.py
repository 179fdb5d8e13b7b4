"""Commands that fill and tend collections."""

import sys
from collections import defaultdict
from contextlib import nullcontext, redirect_stdout
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from app.cli import terminal
from app.cli.options import Collection, Config, FollowLinks, Json, key_values, open_quoth
from core.errors import UsageError
from core.text.words import counted

if TYPE_CHECKING:
    from quoth import Report


def ingest(
    paths: Annotated[
        list[str],
        Argument(metavar="PATH...", help="Files, folders, pages, sitemaps, and stores such as s3:// or rclone:."),
    ],
    watch: Annotated[bool, Option("--watch", help="Go on following changes until Ctrl-C.")] = False,
    follow_links: FollowLinks = False,
    meta: Annotated[list[str] | None, Option(metavar="KEY=VALUE", help="A field to filter on later.")] = None,
    ray: Annotated[str | None, Option(metavar="ADDRESS", help="Parse and embed on this Ray cluster.")] = None,
    collection: Collection = None,
    as_json: Json = False,
    config: Config = None,
) -> None:
    """Index files, folders, sites and stores, or bring the index up to date with them."""
    fields = key_values(meta)
    with (
        redirect_stdout(sys.stderr) if ray and as_json else nullcontext(),  # Ray prints its news of a lost worker
        open_quoth(collection, config) as local,
        local.on_ray(ray) if ray else nullcontext(local) as quoth,
        terminal.progress_bars() as progress,
    ):
        if watch:
            for report in quoth.watch(*paths, meta=fields, progress=progress, follow_links=follow_links):
                show_report(report, as_json)
            return
        report = quoth.ingest(*paths, meta=fields, progress=progress, follow_links=follow_links)
    show_report(report, as_json)
    raise Exit(1 if report.failed else 0)


def show_report(report: "Report", as_json: bool) -> None:
    for failure in report.failed:
        terminal.complain(f"{failure.source}: {failure.reason}")
    for warning in report.warnings:
        terminal.note(f"{warning.source}: {warning.reason}", "yellow")
    if as_json:
        terminal.print_json(report.to_json())
        return
    by_reason = defaultdict(list)
    for skipped in report.skipped:
        by_reason[skipped.reason].append(skipped.source)
    for reason, sources in by_reason.items():
        more = f" and {len(sources) - 3} more" if len(sources) > 3 else ""
        terminal.note(f"Left out, {reason}: {', '.join(sources[:3])}{more}")
    terminal.say(
        f"{report.added} added, {report.updated} updated, {report.unchanged} unchanged, {report.removed} removed, "
        f"{len(report.failed)} failed; {counted(report.embedded, 'chunk')} embedded in {report.seconds:.1f} s."
    )


def status(collection: Collection = None, as_json: Json = False, config: Config = None) -> None:
    """Show the collections, and which writer answers."""
    from app.wording import describe_tuned, describe_writer, places

    with open_quoth(collection, config) as quoth:
        if collection:
            quoth.resolve()
        found = [each for each in quoth.status() if collection in (None, each.name)]
    kept, writer = places(quoth.settings), describe_writer(quoth)
    if as_json:
        terminal.print_json({**kept, "writer": writer, "collections": list(map(asdict, found))})
        return
    for name, place in kept.items():
        terminal.say(f"{name.capitalize()}: {place}")
    terminal.say(f"{writer}\n")
    if not found:
        terminal.say("There are no collections yet. Run `quoth ingest PATH`.")
        return
    terminal.print_table(
        ["Collection", "Documents", "Stale", "Failed", "Chunks", "Not embedded", "Encoder"],
        [(c.name, c.documents, c.stale, c.failed, c.chunks, c.dense_pending, c.encoder) for c in found],
    )
    for each in found:
        if tuned := describe_tuned(each.tuned):
            terminal.say(f"\nTuned for {each.name}: {tuned}. `quoth tune --reset` goes back to the defaults.")


def list_documents(collection: Collection = None, as_json: Json = False, config: Config = None) -> None:
    """List a collection's documents."""
    from quoth.listing import documents_json

    with open_quoth(collection, config) as quoth:
        if as_json:
            terminal.print_json(documents_json(quoth))
            return
        found = quoth.documents()
    terminal.print_table(
        ["Source", "Chunks", "State", "Notes"],
        [(each.source, chunks, each.state, each.error or " ".join(each.warnings)) for each, chunks in found],
    )


def remove(
    targets: Annotated[list[str] | None, Argument(metavar="[TARGET]...", help="Paths, sources or patterns.")] = None,
    everything: Annotated[bool, Option("--all", help="Remove the whole collection.")] = False,
    collection: Collection = None,
    as_json: Json = False,
    config: Config = None,
) -> None:
    """Forget documents. The files themselves stay."""
    if bool(targets) == everything:
        raise UsageError("Name what to remove, or give --all alone for the whole collection.")
    with open_quoth(collection, config) as quoth:
        sources = quoth.remove(*targets) if targets else quoth.remove_collection()
    words = f"Removed {counted(len(sources), 'document')}."
    terminal.result({"removed": len(sources), "sources": sources}, words, as_json)


def reindex(collection: Collection = None, as_json: Json = False, config: Config = None) -> None:
    """Rebuild a collection with the present encoder and chunk size, without reading its files again."""
    with open_quoth(collection, config) as quoth, terminal.progress_bars() as progress:
        embedded = quoth.reindex(progress)
    words = f"Reindexed '{quoth.name}'; {counted(embedded, 'chunk')} embedded."
    terminal.result({"embedded": embedded}, words, as_json)
