"""The pages, the choice of collection, and its conversations."""

import streamlit as st

from app.web.markup import clickable, html, joined, note, show
from app.web.visit import Visit, existing_collections
from core.errors import UsageError
from core.storage.tokens import Role

_RECENT = 30


def draw(visit: Visit) -> None:
    with st.sidebar:
        with st.container():
            for page in visit.pages.values():
                st.page_link(page, query_params=visit.address, width="stretch")
        _choose_collection(visit)
        if st.button("New chat", "new-chat", icon=":material/add:", width="stretch"):
            visit.open(visit.collection)
            visit.narrow([])
            visit.go("chat")
        _list_conversations(visit)
        if visit.grant.token_id is not None:
            _offer_sign_out(visit)


def _offer_sign_out(visit: Visit) -> None:
    form = (
        '<form class="q-account q-quiet" method="post" action="/sign-out">'
        '<span>{} ({})</span><button class="q-link">Sign out</button></form>'
    )
    clickable(html(form, visit.grant.name, visit.grant.role), "account")


def _choose_collection(visit: Visit) -> None:
    names = sorted({visit.collection, *visit.grant.collections, *existing_collections(visit.grant)})
    may_start = visit.grant.may(Role.WRITE) and not visit.grant.collections
    chosen = st.selectbox(
        "Collection",
        names,
        names.index(visit.collection),
        key=(key := f"collection-{visit.collection}"),
        accept_new_options=may_start,
        help="A set of documents that are searched together." + " Type a new name to start another." * may_start,
    )
    if chosen and chosen != visit.collection:
        try:
            same = (name for name in names if name.casefold() == chosen.strip().casefold())
            visit.open(chosen if chosen in names else next(same, chosen.strip()))
            del st.session_state[key]
        except UsageError:
            show(note("A name has up to 64 letters, digits, spaces, dots and hyphens.", "problem"))
        else:
            st.rerun()


def _list_conversations(visit: Visit) -> None:
    conversations = visit.conversations.every()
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
