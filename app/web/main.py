"""The frame around every page. Streamlit runs this file anew after each thing that a visitor does."""

from pathlib import Path

import streamlit as st

from app.web import chat, documents, quality, settings, sidebar, source_panel, why
from app.web.markup import apply_style, note, show
from app.web.visit import arrive, existing_collections
from core.storage.tokens import Role
from quoth import QuothError, UsageError

_NEEDS = {"quality": Role.WRITE, "settings": Role.ADMIN}

# A file of our own: Streamlit would fetch an emoji or one of its icons from outside.
st.set_page_config("Quoth", str(Path(__file__).with_name("icon.svg")), layout="wide")
st.logo(str(Path(__file__).with_name("logo.svg")), size="large", icon_image=str(Path(__file__).with_name("icon.svg")))
apply_style()
visit = arrive()
pages = {
    "chat": st.Page(chat.page, title="Chat", icon=":material/chat_bubble:", default=True),
    "documents": st.Page(documents.page, title="Documents", icon=":material/folder_open:", url_path="documents"),
    "why": st.Page(why.page, title="Why this answer", icon=":material/manage_search:", url_path="why"),
    "quality": st.Page(quality.page, title="Quality", icon=":material/monitoring:", url_path="quality"),
    "settings": st.Page(settings.page, title="Settings", icon=":material/tune:", url_path="settings"),
}
visit.pages = {name: page for name, page in pages.items() if visit.grant.may(_NEEDS.get(name, Role.READ))}
page = st.navigation(list(pages.values()), position="hidden")
if page.title != visit.page:
    visit.why = visit.why if page.url_path == "why" else None
    visit.page, visit.source = page.title, None
try:
    sidebar.draw(visit)
    source_panel.draw(visit)
    with st.container(key=f"page-{page.url_path or 'chat'}"):
        if (name := page.url_path or "chat") in visit.pages:
            page.run()
        else:
            show(note(f"This page needs a token made with --{_NEEDS[name]}. Ask whoever runs this server.", "warning"))
except QuothError as error:
    # The library's words for a collection that has gone name the others.
    is_gone = visit.collection not in existing_collections(visit.grant) and not isinstance(error, UsageError)
    show(note("This collection has no documents." if is_gone and visit.grant.collections else str(error), "problem"))
