"""The drop zone, and the progress of what was dropped."""

from functools import partial

import streamlit as st

from app.server.shared import served
from app.web.markup import note, quiet, show
from app.web.visit import Visit
from core.storage import uploads
from core.storage.tokens import Role
from core.text.words import counted
from ingestion.indexer import Activity
from ingestion.sources.uploads import Outcome

_POLL_SECONDS = 1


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
        add = partial(served().indexer.add, visit.collection, replace=replace)
        st.session_state["receipts"] = {visit.collection: [add(file.name, file.getvalue()) for file in files]}
        st.rerun()
    for receipt in st.session_state.get("receipts", {}).get(visit.collection, ()):
        if receipt.outcome is Outcome.RENAMED:
            show(note(f"Another upload is called {receipt.name}, so this one is kept as {receipt.source}.", "warning"))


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
