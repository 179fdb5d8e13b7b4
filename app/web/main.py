"""The frame around every page. Streamlit runs this file anew after each thing that a visitor does."""

from pathlib import Path

import streamlit as st

from app.web import chat, documents, quality, settings, sidebar, source_panel, why
from app.web.markup import apply_style, note, show
from app.web.visit import arrive
from quoth import QuothError

# A file of our own: Streamlit would fetch an emoji or one of its icons from outside.
st.set_page_config("Quoth", str(Path(__file__).with_name("icon.svg")), layout="wide")
st.logo(str(Path(__file__).with_name("logo.svg")), size="large", icon_image=str(Path(__file__).with_name("icon.svg")))
apply_style()
visit = arrive()
visit.pages = {
    "chat": st.Page(chat.page, title="Chat", icon=":material/chat_bubble:", default=True),
    "documents": st.Page(documents.page, title="Documents", icon=":material/folder_open:", url_path="documents"),
    "why": st.Page(why.page, title="Why this answer", icon=":material/manage_search:", url_path="why"),
    "quality": st.Page(quality.page, title="Quality", icon=":material/monitoring:", url_path="quality"),
    "settings": st.Page(settings.page, title="Settings", icon=":material/tune:", url_path="settings"),
}
page = st.navigation(list(visit.pages.values()), position="hidden")
if page.title != visit.page:
    visit.page, visit.source = page.title, None
try:
    sidebar.draw(visit)
    source_panel.draw(visit)
    with st.container(key=f"page-{page.url_path or 'chat'}"):
        page.run()
except QuothError as error:
    show(note(str(error), "problem"))
