"""The chat page."""

import time
from functools import partial
from itertools import islice

import streamlit as st
from markupsafe import Markup

from answering.suggestions import suggestions
from app.server.shared import served
from app.server.tasks import Task
from app.web import answer_view, chat_menu, computed, file_filter, rating, uploading
from app.web.markup import clickable, html, joined, link, note, show
from app.web.visit import Visit, current
from app.wording import describe_writer
from core.storage.tokens import Role
from core.text.words import counted
from quoth import Answer, Filters, QuothError
from quoth.conversations import Conversations
from quoth.feedback import Feedback, Rating
from retrieval.search import LONGEST_QUESTION

_REFRESH_SECONDS = 0.1
_FETCH_POLL_SECONDS = 3
_TURNS_SHOWN = 15  # at least


def page() -> None:
    visit = current()
    activity = served().indexer.activity(visit.collection)
    conversations, sources = visit.conversations, visit.sources()
    # Asked before the exchanges are read for good, or an answer that ends now would be in neither place.
    running = _running(conversations, visit.chat)
    exchanges = conversations.exchanges(visit.chat)
    if conversation := conversations.find(visit.chat):
        chat_menu.draw(visit, conversation)
    else:
        _welcome(visit, len(sources))
    _composer(visit, sources, [*running.values()])
    ratings = {each.exchange_id: each for each in Feedback(visit.quoth).every()}
    growing = {}
    for exchange_id, exchange in _latest(visit, exchanges).items():
        if exchange_id in running:
            show(answer_view.question(exchange))
            growing[exchange_id] = st.empty()
        else:
            _show_exchange(visit, exchange_id, exchange, ratings.get(exchange_id))
    file_filter.warn_of_missing(visit, sources)
    uploading.show_activity(visit, activity)
    drawn: dict[int, Markup] = {}
    while growing:
        for exchange_id, place in growing.items():
            if not (task := running[exchange_id]).running:
                st.rerun()
            # Only what has changed is drawn, since the browser shares its cores with the model.
            if (content := answer_view.growing(task.value, time.monotonic() - task.began)) != drawn.get(exchange_id):
                drawn[exchange_id] = content
                with place:
                    show(content)
        st.session_state.get("visit")  # Streamlit looks for a click, such as Stop, whenever this is read
        time.sleep(_REFRESH_SECONDS)


def _latest(visit: Visit, exchanges: dict[int, Answer]) -> dict[int, Answer]:
    """Each click draws the whole page again, so a long chat shows its earlier turns on request."""
    hidden = max(len(exchanges) - _TURNS_SHOWN, 0) // _TURNS_SHOWN * _TURNS_SHOWN  # in steps, so that little moves
    if not hidden or st.session_state.get("whole-chat") == visit.chat:
        return exchanges
    offer = html('<p data-hidden="{}">{}</p>', hidden, link(f"Show the {hidden} earlier questions", "all"))
    if clickable(offer, "earlier"):
        st.session_state["whole-chat"] = visit.chat
        st.rerun()
    return dict(islice(exchanges.items(), hidden, None))


def _running(conversations: Conversations, chat: str) -> dict[int, Task]:
    tasks = {key: served().answers.get(str(key)) for key in conversations.exchange_ids(chat)}
    return {key: task for key, task in tasks.items() if task and task.running}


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
    if count:
        entry = '<button class="q-suggestion" data-action="{0}">{0}</button>'
        offered = joined(html(entry, each) for each in _suggestions(visit, count))
        if chosen := clickable(html('<div class="q-suggestions">{}</div>', offered), "suggestions"):
            _ask(visit, chosen)
            st.rerun()
    uploading.offer(visit)
    if st.session_state.get("uploads"):
        uploading.show_failures(visit)


def _suggestions(visit: Visit, count: int) -> list[str]:
    made_for = visit.collection, count, visit.files
    if st.session_state.get("suggested", [None])[0] != made_for:
        st.session_state["suggested"] = made_for, suggestions(visit.quoth.scope(Filters(exact_sources=visit.files)))
    return list(st.session_state["suggested"][1])


def _show_exchange(visit: Visit, exchange_id: int, exchange: Answer, rated: Rating | None) -> None:
    if (task := served().answers.get(str(exchange_id))) and task.problem:
        exchange = exchange.but(problem=task.problem)
    elif task and not task.running:
        served().answers.forget(str(exchange_id))
    draw_chart = computed.chart(exchange)
    words = answer_view.question(exchange) + answer_view.answer(exchange, with_grounds=not draw_chart)
    number = clickable(words, f"answer-{exchange_id}")
    if draw_chart:
        draw_chart()
        number = clickable(answer_view.grounds(exchange), f"grounds-{exchange_id}") or number
    if number:
        visit.source = (exchange.cited or exchange.closest)[int(number) - 1]
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="center", key=f"actions-{exchange_id}"):
        if exchange.problem:
            again = partial(_ask, visit, exchange.question, exchange.files)
            st.button("Ask again", f"again-{exchange_id}", on_click=again, type="tertiary", icon=":material/refresh:")
        elif visit.grant.may(Role.WRITE):
            rating.draw(visit, exchange_id, rated)
        computed.offer_rows(visit, exchange_id, exchange)
        if st.button("Why this answer", f"why-{exchange_id}", type="tertiary", icon=":material/manage_search:"):
            visit.why = exchange
            visit.go("why")


def _composer(visit: Visit, sources: list[str], running: list[Task]) -> None:
    """A question is taken in a callback, which runs even where the next click cuts the page's run short."""
    with st.bottom, st.container(key="composer", gap="xsmall"):
        st.chat_input(
            "Ask a question" if sources else "Add a document first",
            key="question",
            max_chars=LONGEST_QUESTION,
            disabled=not sources,
            on_submit=lambda: _ask(visit, st.session_state["question"] or ""),
        )
        if problem := st.session_state.pop("unasked", ""):
            show(note(problem, "problem"))
        with st.container(horizontal=True, vertical_alignment="center", wrap=False, key="composer-line"):
            if sources:
                file_filter.draw(visit, sources)
            if running:
                st.button("Stop", "stop", icon=":material/stop_circle:", type="tertiary", on_click=running[0].stop.set)
            is_coming = visit.quoth.settings.writes_built_in and visit.quoth.home.models.built_in().absence
            st.fragment(_show_writer, run_every=_FETCH_POLL_SECONDS if is_coming else None)(visit)


def _show_writer(visit: Visit) -> None:
    show(html('<p class="q-quiet q-writer">{}</p>', describe_writer(visit.quoth)))


def _ask(visit: Visit, question: str, files: list[str] | None = None) -> None:
    if not question.strip():
        return
    conversations, files = visit.conversations, visit.files if files is None else files
    try:
        if not conversations.find(visit.chat):
            visit.open(visit.collection, conversations.begin(question))
            visit.narrow(files)
        earlier = [*_running(conversations, visit.chat).values()]
        exchange_id = conversations.pose(visit.chat, question, files)
    except QuothError as error:
        st.session_state["unasked"] = f"{error} This was not asked: {question}"
        return
    waiting = Answer(doing="Waiting for the answer before it" if earlier else "Searching")
    served().answers.start(str(exchange_id), partial(_answer, conversations, visit.chat, exchange_id, earlier), waiting)


def _answer(conversations: Conversations, chat: str, exchange_id: int, earlier: list[Task], task: Task) -> None:
    for each in earlier:  # it may be a follow-up
        each.done.wait()
    for answer in conversations.answer(chat, exchange_id, task.stop):
        task.value = answer
