"""The chat page."""

from functools import partial

import streamlit as st

from app.web import answer_view, chat_menu, rating, uploading
from app.web.markup import clickable, html, note, show
from app.web.shared import served
from app.web.tasks import Task
from app.web.visit import Visit, current
from app.wording import describe_writer
from core.text.wording import counted
from quoth import Answer
from quoth.conversations import Conversations
from quoth.feedback import Feedback, Rating
from quoth.tokens import Role
from retrieval.search import LONGEST_QUESTION

_REFRESH_SECONDS = 0.1


def page() -> None:
    visit = current()
    activity = served().indexer.activity(visit.collection)
    conversations, sources = visit.conversations, visit.sources()
    task = served().answers.get(visit.chat)
    running = bool(task and task.running)  # asked first, or an answer that ends now would be in neither place
    exchanges = conversations.exchanges(visit.chat)
    if conversation := conversations.find(visit.chat):
        chat_menu.draw(visit, conversation, list(exchanges.values()))
    else:
        _welcome(visit, len(sources))
    ratings = {each.exchange_id: each for each in Feedback(visit.quoth).every()}
    for exchange_id, exchange in exchanges.items():
        _show_exchange(visit, exchange_id, exchange, ratings.get(exchange_id))
    uploading.show_activity(visit, activity)
    if (question := _composer(visit, sources)) and sources:
        _ask(visit, conversations, question)
    if task and running:
        _follow(task)
    elif task and task.problem:
        show(answer_view.question(task.value) + note(task.problem, "problem"))
    elif task:
        served().answers.forget(visit.chat)


def _welcome(visit: Visit, count: int) -> None:
    line = (
        f"Ask about the {counted(count, 'document')} in “{visit.collection}”. "
        "Every answer links to the words that it rests on."
        if count
        else "Add your files, ask a question, and click a citation to see the words on the page."
        if visit.grant.may(Role.WRITE)
        else f"There are no documents in “{visit.collection}” yet, and your token cannot add any."
    )
    show(html('<div class="q-welcome"><h1>Ask your documents</h1><p>{}</p></div>', line))
    uploading.offer(visit)
    if st.session_state.get("uploads"):
        uploading.show_failures(visit)


def _show_exchange(visit: Visit, exchange_id: int, exchange: Answer, rated: Rating | None) -> None:
    if number := clickable(answer_view.question(exchange) + answer_view.answer(exchange), f"answer-{exchange_id}"):
        visit.source = (exchange.cited or exchange.closest)[int(number) - 1]
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="center", key=f"actions-{exchange_id}"):
        if visit.grant.may(Role.WRITE):
            rating.draw(visit, exchange_id, rated)
        if st.button("Why this answer", f"why-{exchange_id}", type="tertiary", icon=":material/manage_search:"):
            visit.why, visit.why_files = exchange.standalone, exchange.files
            visit.go("why")


def _composer(visit: Visit, sources: list[str]) -> str:
    visit.files = [source for source in visit.files if source in sources]
    with st.bottom, st.container(key="composer", gap="xsmall"):
        hint = "Ask a question" if sources else "Add a document first"
        question = st.chat_input(hint, key="question", max_chars=LONGEST_QUESTION, disabled=not sources)
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            if sources:
                _narrow(visit, sources)
            show(html('<p class="q-quiet q-writer">{}</p>', describe_writer(visit.quoth)))
    return (question or "").strip()


def _narrow(visit: Visit, sources: list[str]) -> None:
    key = f"files-{visit.collection}"

    def remember() -> None:
        visit.files = st.session_state[key]

    st.session_state[key] = visit.files
    label = f"Only {counted(len(visit.files), 'file')}" if visit.files else "All files"
    with st.popover(label, type="tertiary", icon=":material/filter_list:", key="narrow"):
        st.multiselect("Answer only from these files", sources, key=key, on_change=remember, placeholder="All files")


def _ask(visit: Visit, conversations: Conversations, question: str) -> None:
    if not visit.chat:
        visit.open(visit.collection, conversations.begin(question))
    asked = Answer(question=question, files=visit.files, doing="Searching")
    if served().answers.start(visit.chat, partial(_answer, conversations, visit.chat, asked), asked):
        st.rerun()
    show(note(f"Wait for this answer or stop it, then ask again: {question}", "warning"))


def _answer(conversations: Conversations, chat: str, asked: Answer, task: Task) -> None:
    for answer in conversations.ask(chat, asked.question, asked.files, task.stop):
        task.value = answer


def _follow(task: Task) -> None:
    show(answer_view.question(task.value))
    growing = st.empty()
    st.button("Stop", icon=":material/stop_circle:", type="tertiary", on_click=task.stop.set)
    while task.running:
        with growing:
            show(answer_view.growing(task.value))
        task.done.wait(_REFRESH_SECONDS)
    st.rerun()
