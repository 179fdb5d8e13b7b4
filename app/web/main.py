"""The chat page. Streamlit runs this file anew after each thing that a visitor does."""

from html import escape

import streamlit as st

from answering.answer import DECLINED, Answer
from app.web.shared import served
from app.wording import describe_writer
from quoth import QuothError


def show_answer(answer: Answer) -> None:
    # Never Markdown: it would let a document make the browser fetch any address.
    text = DECLINED if answer.declined else answer.text
    st.html(f'<p style="white-space: pre-wrap">{escape(text)}<i style="opacity: .6">{escape(answer.draft)}</i></p>')


def show_sources(answer: Answer) -> None:
    for quote, number in answer.citations.items():
        st.html(f"<b>[{number}] {escape(quote.describe())}</b><blockquote>{escape(quote.text)}</blockquote>")
    if not answer.citations:
        for hit in answer.hits[:3]:
            st.html(f"<b>{escape(hit.passage.source)}</b><blockquote>{escape(hit.passage.text)}</blockquote>")
    for message in filter(None, [*answer.notices, answer.problem]):
        st.text(message)


st.set_page_config("Quoth")
st.title("Quoth")
quoth = served()
st.text(describe_writer(quoth.settings))
turns: list[tuple[str, Answer]] = st.session_state.setdefault("turns", [])
for asked, answer in turns:
    st.chat_message("user").text(asked)
    with st.chat_message("assistant"):
        show_answer(answer)
        show_sources(answer)
if question := st.chat_input("Ask your documents"):
    st.chat_message("user").text(question)
    with st.chat_message("assistant"):
        growing = st.empty()
        try:
            for answer in quoth.stream(question):
                with growing:
                    show_answer(answer)
        except QuothError as error:
            st.text(str(error))
        else:
            show_sources(answer)
            turns.append((question, answer))
