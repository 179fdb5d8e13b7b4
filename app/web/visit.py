"""What one browser tab has open. It stands in the tab's address, so a reload keeps it and no other tab shares it."""

from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from answering.answer import Answer, Citation
from app.server.pages import USER_KEY, read_grant
from app.server.shared import served
from core.errors import UsageError
from core.storage.documents import Document
from core.storage.tokens import Grant
from quoth import Quoth
from quoth.conversations import Conversations


@dataclass
class Visit:
    grant: Grant
    collection: str
    chat: str = ""
    narrowed: dict[tuple[str, str], list[str]] = field(default_factory=dict)  # files, by collection and chat
    source: Citation | None = None  # shown beside the page
    why: Answer | None = None  # whose question the "Why this answer" page takes apart
    pages: dict[str, Any] = field(default_factory=dict)
    page: str = ""

    @property
    def quoth(self) -> Quoth:
        return served().quoth.collection(self.collection)

    @property
    def conversations(self) -> Conversations:
        return Conversations(self.quoth, self.grant.token_id)

    @property
    def files(self) -> list[str]:
        """Those that this chat's questions are narrowed to: as last chosen here, or else as for its last question."""
        if (self.collection, self.chat) not in self.narrowed:
            asked = [*self.conversations.exchanges(self.chat).values()]
            self.narrowed[self.collection, self.chat] = asked[-1].files if asked else []
        return self.narrowed[self.collection, self.chat]

    def narrow(self, files: list[str]) -> None:
        self.narrowed[self.collection, self.chat] = files
        self.write_address()

    @property
    def address(self) -> dict[str, list[str]]:
        """An open chat has a `file` even where it is empty, so that a reload does not bring back an earlier filter."""
        within = {"chat": [self.chat], "file": [""]} if self.chat else {}
        return {"collection": [self.collection]} | within | ({"file": self.files} if self.files else {})

    def open(self, collection: str, chat: str = "") -> None:
        collection = served().quoth.collection(collection).name  # which checks it
        if not self.grant.reaches(collection):
            raise UsageError("Your token is not for that collection.")
        if (collection, chat) != (self.collection, self.chat):
            self.source, self.why = None, None
            self.narrowed.pop((self.collection, ""), None)
        self.collection, self.chat = collection, chat
        self.write_address()

    def write_address(self) -> None:
        if {name: st.query_params.get_all(name) for name in st.query_params} != self.address:
            st.query_params.from_dict(self.address)

    def go(self, page: str) -> None:
        st.switch_page(self.pages[page], query_params=self.address)

    def documents(self) -> list[tuple[Document, int]]:
        """Each with its number of chunks. A collection exists only from its first document on."""
        return self.quoth.documents() if self.collection in existing_collections(self.grant) else []

    def sources(self) -> list[str]:
        """The sources of the documents that can answer."""
        return [document.source for document, chunks in self.documents() if chunks]


def existing_collections(grant: Grant) -> list[str]:
    return [found.name for found in served().quoth.home.collections.every() if grant.reaches(found.name)]


def current() -> Visit:
    visit: Visit = st.session_state["visit"]
    return visit


def arrive() -> Visit:
    """A change of page empties the address, so the session remembers what it said."""
    quoth = served().quoth
    if is_new := "visit" not in st.session_state:
        grant = read_grant(st.user[USER_KEY])
        names, usual = existing_collections(grant), grant.default_collection(quoth.name)
        chosen = usual in names or not names or "collection" in quoth.settings.model_fields_set
        st.session_state["visit"] = Visit(grant, usual if chosen else names[0])
    visit, address = current(), st.query_params
    conversation = visit.conversations.find(address.get("chat", "") if address else visit.chat)
    if is_new and "file" in address:
        place = (conversation.collection, conversation.id) if conversation else (address.get("collection", ""), "")
        visit.narrowed[place] = list(filter(None, address.get_all("file")))
    try:
        if conversation:
            visit.open(conversation.collection, conversation.id)
        else:
            visit.open(address.get("collection", visit.collection))
    except UsageError:
        visit.open(visit.collection)
    return visit
