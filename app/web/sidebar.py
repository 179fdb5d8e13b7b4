"""The pages, the choice of collection, and its conversations."""

import streamlit as st

from app.web.markup import clickable, html, joined, note, show
from app.web.visit import Visit
from core.errors import UsageError
from quoth.conversations import Conversations

_RECENT = 30


def draw(visit: Visit) -> None:
    with st.sidebar:
        with st.container():
            for page in visit.pages.values():
                st.page_link(page, query_params=st.query_params.to_dict(), width="stretch")
        _choose_collection(visit)
        if st.button("New chat", "new-chat", icon=":material/add:", width="stretch"):
            visit.open(visit.collection)
            visit.go("chat")
        _list_conversations(visit)


def _choose_collection(visit: Visit) -> None:
    names = sorted({visit.collection, *(status.name for status in visit.quoth.status())})
    chosen = st.selectbox(
        "Collection",
        names,
        names.index(visit.collection),
        key=f"collection-{visit.collection}",
        accept_new_options=True,
        help="A set of documents that are searched together. Type a new name to start another.",
    )
    if chosen and chosen != visit.collection:
        try:
            visit.open(chosen.strip())
        except UsageError:
            show(note("A name has up to 64 letters, digits, spaces, dots and hyphens.", "problem"))
        else:
            st.rerun()


def _list_conversations(visit: Visit) -> None:
    conversations = Conversations(visit.quoth).every()
    shown = conversations[: st.session_state.setdefault("chats-shown", _RECENT)]
    entry = '<button class="q-chat" data-action="{}" aria-current="{}">{}</button>'
    entries = joined(html(entry, each.id, str(each.id == visit.chat).lower(), each.title) for each in shown)
    heading = html('<p class="q-quiet q-chats">{}</p>', "Recent chats" if shown else "")
    if chosen := clickable(heading + entries, "conversations"):
        visit.open(visit.collection, chosen)
        visit.go("chat")
    if len(shown) < len(conversations) and st.button("Show older chats", type="tertiary"):
        st.session_state["chats-shown"] += _RECENT
        st.rerun()
