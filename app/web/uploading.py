"""The drop zone, and the progress of what was dropped."""

from contextlib import suppress
from datetime import datetime
from typing import Any

import streamlit as st

from app.server.shared import served
from app.web.markup import html, joined, note, quiet, show
from app.web.visit import Visit
from core.errors import QuothError, UsageError
from core.storage import uploads
from core.storage.tokens import Role
from core.text.words import counted
from ingestion.indexer import Activity
from ingestion.sources.uploads import Outcome, WhichUploadError
from quoth import listing

_POLL_SECONDS = 1
_OPENING = 160  # characters


def offer(visit: Visit) -> None:
    if not visit.grant.may(Role.WRITE):
        return
    # A new key empties the widget, which would otherwise hold the files and hand them over again.
    key = f"upload-{st.session_state.setdefault('uploads', 0)}"
    label = "Drop files here: PDF, scans, Word, PowerPoint, spreadsheets, web pages, mail or text"
    files = st.file_uploader(label, accept_multiple_files=True, key=key)
    replace = bool(visit.documents()) and st.checkbox("Replace uploads of the same name", key=f"replace-{key}")
    if files:
        st.session_state["uploads"] += 1
        st.session_state["receipts"] = {}
        for file in files:
            _add(visit, file.name, file.getvalue(), replace=replace)
        st.rerun()
    for receipt in _of_collection(visit, "receipts"):
        if receipt.outcome is Outcome.RENAMED:
            show(note(f"Another upload is called {receipt.name}, so this one is kept as {receipt.source}.", "warning"))
        elif receipt.outcome is Outcome.REPLACED:
            show(note(f"{receipt.name} has replaced {receipt.source}."))
    if undecided := _of_collection(visit, "undecided"):
        _ask_which(visit, *undecided[0])


def _of_collection(visit: Visit, key: str) -> list[Any]:
    kept: list[Any] = st.session_state.setdefault(key, {}).setdefault(visit.collection, [])
    return kept


def _add(visit: Visit, name: str, data: bytes, *, replace: bool, source: str = "") -> None:
    try:
        receipt = served().indexer.add(visit.collection, name, data, replace=replace, source=source)
        _of_collection(visit, "receipts").append(receipt)
    except WhichUploadError as error:
        _of_collection(visit, "undecided").append((name, data, error.sources))
    except UsageError:  # those that it was to replace have been removed meanwhile
        if not source:
            raise
        _add(visit, name, data, replace=False)


def _ask_which(visit: Visit, name: str, data: bytes, sources: list[str]) -> None:
    """The buttons have numbers, since a label would read a file's name as Markdown."""
    show(note(f"Which upload does the new {name} replace?", "warning"))
    items = (html("<li><b>{}</b> {}</li>", source, _description(visit, source)) for source in sources)
    show(html("<ol>{}</ol>", joined(items)))
    choices = {f"Replace {number}": source for number, source in enumerate(sources, 1)} | {"Keep them all": ""}
    with st.container(horizontal=True):
        for label, source in choices.items():
            if st.button(label, key=f"which-{label}"):
                del _of_collection(visit, "undecided")[0]
                _add(visit, name, data, replace=bool(source), source=source)
                st.rerun()


def _description(visit: Visit, source: str) -> str:
    with suppress(QuothError):
        document = listing.named(visit.quoth, source)
        opening = listing.text_of(visit.quoth, document)[:_OPENING]
        return f"of {datetime.fromtimestamp(document.modified):%Y-%m-%d %H:%M}, which begins “{opening}”"
    return "which is still being read"


def show_activity(visit: Visit, activity: Activity) -> None:
    """`activity` must be older than the page's list of documents, or a file that ends in between is in neither."""
    if activity.busy:
        _follow(visit.collection, len(activity.waiting))
    elif activity.problem:
        show(note(f"Indexing has stopped. {activity.problem}", "problem"))
        if visit.grant.may(Role.WRITE):
            st.button("Try again", on_click=served().indexer.resume)


def show_failures(visit: Visit) -> None:
    for document, _ in visit.documents():
        if document.error and document.location.startswith(uploads.PREFIX):
            show(note(f"{document.source}: {document.error}", "problem"))


@st.fragment(run_every=_POLL_SECONDS)
def _follow(collection: str, waiting_before: int) -> None:
    activity = served().indexer.activity(collection)
    if not activity.busy or (waiting_before and not activity.waiting):
        st.rerun()  # the whole page, which has new documents to show
    if activity.waiting:
        st.progress(max(1 - len(activity.waiting) / max(waiting_before, 1), 0.03))
        show(quiet(f"Reading {activity.waiting[0]} ({counted(len(activity.waiting), 'file')} to go)."))
    else:
        done = activity.chunks - activity.dense_pending
        st.progress(done / activity.chunks)
        show(quiet(f"Indexing by meaning: {done:,} of {activity.chunks:,} passages. You can already ask."))
