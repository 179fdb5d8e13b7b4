"""The panel beside the page, where a citation opens."""

from functools import partial

import streamlit as st
from markupsafe import Markup

from answering.answer import Citation
from app.web import downloads, source_view
from app.web.drawing.pages import draw_pages, has_pages
from app.web.markup import clickable, html, joined, note, show
from app.web.visit import Visit
from core.errors import UnreadableError, cannot_open
from core.storage.uploads import Readable
from quoth.originals import Original, State, find_original, with_context

_NOTICES = {
    State.CHANGED: "This file has changed since it was quoted. Below is what it said then.",
    State.MISSING: "This file has been moved or deleted. Below is what it said when it was quoted.",
    State.REMOVED: "This document is no longer in the collection. Below is what it said when it was quoted.",
}


def draw(visit: Visit) -> None:
    slot = st.container(key="source-slot")  # always there, so that the page keeps its place in Streamlit's tree
    if not (citation := visit.source):
        st.session_state.pop("drawn", None)
        return
    original = find_original(visit.quoth, citation, visit.grant.role)
    with slot, st.container(key="source"):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False, key="source-title"):
            show(html('<p class="q-title"><b>{}</b> {}</p>', citation.name, citation.place))
            if original.path:
                downloads.offer("Download", "file", collection=visit.collection, location=citation.location)
            close = partial(setattr, visit, "source", None)
            st.button("Close", "close-source", icon=":material/close:", type="tertiary", on_click=close)
        if original.state in _NOTICES:
            show(note(_NOTICES[original.state], "warning"))
        # Drawing a scan takes seconds, and the page is run again at every click.
        if st.session_state.get("drawn", [None])[0] != (citation, original):
            with st.spinner("Opening the page…"):
                st.session_state["drawn"] = (citation, original), _content(visit, citation, original)
        clickable(html('<div class="q-source">{}</div>', st.session_state["drawn"][1]), "source-content")


def _content(visit: Visit, citation: Citation, original: Original) -> Markup:
    citation = with_context(visit.quoth, citation)
    text = source_view.page_link(citation.url) + source_view.section(citation.headings, citation.lines)
    if not (original.path and original.state is State.SAME and has_pages(citation.name)):
        return text
    try:
        drawings = draw_pages(citation.name, _read(original.path), citation.lines, visit.quoth.settings.ingest)
    except UnreadableError as error:
        return note(str(error), "warning") + text
    as_text = html("<details><summary>Show as text</summary>{}</details>", text)
    shows_quote = any(drawing.words or drawing.blocks for drawing in drawings)
    return joined(map(source_view.page, drawings)) + (as_text if shows_quote else text)


def _read(path: Readable) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise UnreadableError(cannot_open(error)) from error
