"""A conversation's title, and the menu that renames, exports and deletes it."""

import streamlit as st

from app.server.shared import served
from app.web import downloads
from app.web.markup import html, show
from app.web.visit import Visit
from core.storage.chats import Conversation
from quoth.conversations import LONGEST_TITLE
from quoth.feedback import Feedback


def draw(visit: Visit, conversation: Conversation) -> None:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False, key="chat-title"):
        show(html('<h2 class="q-title">{}</h2>', conversation.title))
        if st.button("Rename", icon=":material/edit:", type="tertiary"):
            _rename(visit, conversation)
        downloads.offer("Export", "chat", collection=visit.collection, chat=conversation.id)
        if st.button("Delete", icon=":material/delete:", type="tertiary"):
            _delete(visit, conversation)


@st.dialog("Rename this chat")
def _rename(visit: Visit, conversation: Conversation) -> None:
    with st.form("rename", border=False):
        title = st.text_input("Name", conversation.title, max_chars=LONGEST_TITLE)
        if st.form_submit_button("Save", type="primary") and title.strip():
            visit.conversations.rename(conversation.id, title)
            st.rerun()


@st.dialog("Delete this chat?")
def _delete(visit: Visit, conversation: Conversation) -> None:
    conversations = visit.conversations
    show(html("<p>“{}” will be erased for good. Your documents stay.</p>", conversation.title))
    asked = conversations.exchange_ids(conversation.id)
    rated = {each.exchange_id for each in Feedback(visit.quoth).every()} & set(asked)
    keep = bool(rated) and st.checkbox("Keep its rated questions in the test set")
    if st.button("Delete for good", type="primary"):
        for exchange_id in asked:
            served().answers.forget(str(exchange_id))
        conversations.delete(conversation.id, keep_feedback=keep)
        visit.open(visit.collection)
        st.rerun()
