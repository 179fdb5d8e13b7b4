"""The list that narrows a chat to some files."""

import streamlit as st

from app.web.markup import clickable, html, joined, note, quiet, show
from app.web.visit import Visit
from core.text.words import counted

_SHOWN = 40
_CHOICE = '<button class="q-choice" role="checkbox" aria-checked="{}" data-action="{}">{}</button>'


def draw(visit: Visit, sources: list[str]) -> None:
    """Streamlit's own lists cut long names short, and their labels are Markdown."""
    files = visit.files
    label = f"Only {counted(len(files), 'file')}" if files else "All files"
    with st.popover(label, type="tertiary", icon=":material/filter_list:", key="narrow"):
        wanted = st.text_input("Answer only from these files", placeholder="Find a file", live=True).casefold().strip()
        found = [source for source in sources if wanted in source.casefold()]
        shown = dict.fromkeys([*(each for each in files if each not in found[:_SHOWN]), *found[:_SHOWN]])
        choices = joined(html(_CHOICE, str(source in files).lower(), source, source) for source in shown)
        more = quiet(f"Type to find the other {len(found) - _SHOWN:,}.") if found[_SHOWN:] else ""
        chosen = clickable(html('<div class="q-choices">{}{}</div>', choices, more), "files")
        if chosen in shown:
            visit.narrow([each for each in files if each != chosen] if chosen in files else [*files, chosen])
            st.rerun()
        st.button("Use all files", on_click=visit.narrow, args=([],), type="tertiary", disabled=not files)


def warn_of_missing(visit: Visit, sources: list[str]) -> None:
    if missing := [each for each in visit.files if each not in sources]:
        show(note(f"This chat is narrowed to {', '.join(missing)}, which the collection no longer has.", "warning"))
