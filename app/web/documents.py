"""The page that adds, lists, inspects and removes documents."""

from collections.abc import Sequence
from datetime import datetime
from typing import TypeVar

import streamlit as st
from markupsafe import Markup

from answering.citing import lines_of
from app.server.shared import served
from app.web import source_view, uploading
from app.web.markup import clickable, html, joined, link, note, quiet, show, table
from app.web.visit import Visit, current
from core.storage import uploads
from core.storage.documents import Document
from core.storage.tokens import Role
from core.text.words import counted

_PER_PAGE = 25
_STATES = {"indexed": "Ready", "stale": "Earlier version", "failed": "Failed"}
T = TypeVar("T")


def page() -> None:
    visit = current()
    st.title("Documents", anchor=False)
    uploading.offer(visit)
    uploading.show_activity(visit, served().indexer.activity(visit.collection))
    _show_sources(visit)
    documents = visit.documents()
    if not documents:
        st.caption("Nothing here yet. To follow a whole folder, start Quoth with `quoth serve FOLDER`.")
        return
    wanted = st.text_input("Find a document", placeholder="Part of its name or title", live=True).casefold().strip()
    found = [(each, chunks) for each, chunks in documents if wanted in f"{each.source}\n{each.title}".casefold()]
    found.sort(key=lambda pair: not pair[0].error)  # what needs attention comes first
    passages = counted(sum(chunks for _, chunks in found), "passage")
    show(quiet(f"{len(found)} of {counted(len(documents), 'document')} in “{visit.collection}”, cut into {passages}."))
    may_remove = visit.grant.may(Role.WRITE)
    rows = [_row(document, chunks, may_remove) for document, chunks in _one_page(found, "documents-page")]
    if rows and (action := clickable(table(["Document", "State", "Passages", "Changed", ""], rows), "documents")):
        verb, _, number = action.partition(":")
        if document := next((each for each, _ in documents if each.id == int(number)), None):
            (_remove if verb == "remove" and may_remove else _inspect)(visit, document)
    if visit.grant.may(Role.ADMIN) and st.button("Remove this collection", icon=":material/delete:", type="tertiary"):
        _remove_collection(visit)


def _show_sources(visit: Visit) -> None:
    collection = visit.quoth.home.collections.find(visit.collection)
    rows = [
        [
            html('{}<small class="q-cause">{}</small>', sync.location, sync.error),
            html(
                '<span class="q-state q-{}">{}</span>',
                *(("failed", "Failed") if sync.error else ("indexed", "In sync")),
            ),
            f"{datetime.fromtimestamp(sync.succeeded):%Y-%m-%d %H:%M}" if sync.succeeded else "Never",
        ]
        for sync in (collection.sources.syncs().values() if collection else ())
    ]
    if rows:
        show(html('<div class="q-sources">{}</div>', table(["Source", "State", "Last sync"], rows)))


def _one_page(items: Sequence[T], key: str) -> Sequence[T]:
    starts = range(0, len(items), _PER_PAGE)
    if len(starts) < 2:
        return items
    names = {f"{start + 1} to {min(start + _PER_PAGE, len(items))} of {len(items)}": start for start in starts}
    start = names[st.selectbox("Show", list(names), key=key, width=200, label_visibility="collapsed")]
    return items[start : start + _PER_PAGE]


def _row(document: Document, chunks: int, may_remove: bool) -> list[object]:
    causes = joined(html('<small class="q-cause">{}</small>', text) for text in _troubles(document))
    name = link(document.source, f"inspect:{document.id}") if chunks else document.source
    return [
        html("{}<small>{}</small>{}", name, document.title, causes),
        html('<span class="q-state q-{}">{}</span>', document.state, _STATES[document.state]),
        chunks,
        f"{datetime.fromtimestamp(max(document.modified, 0)):%Y-%m-%d}",
        link("Remove", f"remove:{document.id}") if may_remove else "",
    ]


def _troubles(document: Document) -> list[str]:
    return [text for text in (document.error, *document.warnings) if text]


@st.dialog("What Quoth read", width="large")
def _inspect(visit: Visit, document: Document) -> None:
    passages = list(enumerate(visit.quoth.scope().passages(document.id), 1))
    show(html("<p><b>{}</b> is searched as {}.</p>", document.source, counted(len(passages), "passage")))
    parts: list[Markup] = [note(text, "warning") for text in _troubles(document)]
    for number, passage in _one_page(passages, "passages-page"):
        name = ", ".join(filter(None, (f"Passage {number}", passage.chunk.locate().describe())))
        content = source_view.section(passage.chunk.headings, lines_of(passage))
        parts.append(html('<div class="q-passage"><b>{}</b>{}</div>', name, content))
    show(joined(parts))


@st.dialog("Remove this document?")
def _remove(visit: Visit, document: Document) -> None:
    fate = (
        "Quoth's copy of it is erased."
        if document.location.startswith(uploads.PREFIX)
        else "The original stays, and comes back when its source is synced again."
    )
    show(html("<p><b>{}</b> will no longer answer. {} Earlier chats keep their quotes.</p>", document.source, fate))
    if st.button("Remove document", type="primary"):
        if any(each.location == document.location for each, _ in visit.documents()):
            visit.quoth.remove(document.location, exactly=True)
        st.rerun()


@st.dialog("Remove this collection?")
def _remove_collection(visit: Visit) -> None:
    warning = "<p>The index, uploads, chats and test set of <b>{}</b> will be erased. Your own files stay.</p>"
    show(html(warning, visit.collection))
    if st.button("Remove collection", type="primary"):
        served().measurements.forget(visit.collection)
        if visit.documents():
            visit.quoth.remove_collection()
        visit.open(visit.collection)
        st.rerun()
