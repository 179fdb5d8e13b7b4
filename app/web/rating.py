"""The thumbs under an answer, and the form that says what would be right."""

import streamlit as st
from markupsafe import Markup

from app.web.markup import html, note, shortened, show
from app.web.visit import Visit
from quoth import QuothError
from quoth.feedback import CorrectedError, Feedback, Rating

_LONGEST_OPTION = 38  # characters, which a phone shows whole


def draw(visit: Visit, exchange_id: int, rated: Rating | None) -> None:
    """A second click on a thumb takes it back."""
    for label, icon, helpful in (("Right", ":material/thumb_up:", True), ("Wrong", ":material/thumb_down:", False)):
        chosen = rated if rated and rated.helpful == helpful else None
        if st.button(label, f"{label}-{exchange_id}", icon=icon, type="primary" if chosen else "tertiary"):
            if chosen:
                Feedback(visit.quoth).withdraw(chosen.id)
                st.rerun()
            try:
                _rate(visit, exchange_id, helpful)
            except CorrectedError as error:
                _replace(visit, exchange_id, helpful, error.rating)
    if rated:
        st.caption("In the test set", width="content")
        is_editing = st.button("Edit", f"edit-{exchange_id}", icon=":material/edit:", type="tertiary")
        if st.session_state.get("correcting") == exchange_id or is_editing:
            st.session_state.pop("correcting", None)
            edit(visit, rated)


def expected(rating: Rating) -> Markup:
    sources = ", ".join(dict.fromkeys(source["source"] for source in rating.sources))
    if not sources and not rating.answers:
        return html("{}", "Not given" if rating.answers is None else "No answer")
    return html("{}<small>{}</small>", sources, shortened(" ".join(rating.answers or ()), 160))


@st.dialog("What would be right?")
def edit(visit: Visit, rating: Rating) -> None:
    st.caption("Your thumb is saved. With the right answer, the Quality page can tell when Quoth gives it.")
    sources, (source, page) = visit.sources(), rating.place
    with st.form("correction", border=False):
        answer = st.text_area("The right answer", " ".join(rating.answers or ()))
        chosen = st.selectbox(
            "The file that holds the answer",
            sources,
            None,
            _told_apart(sources).__getitem__,
            key=_preset(f"file-{rating.id}", source if source in sources else None),
            placeholder="Choose a file",
        )
        page = st.number_input("Its page, for a PDF or slides", 1, value=None, key=_preset(f"page-{rating.id}", page))
        unanswerable = st.checkbox("The documents do not answer this", rating.answers == [])
        if st.form_submit_button("Save", type="primary"):
            try:
                Feedback(visit.quoth).correct(rating, chosen or "", page, answer, unanswerable)
            except QuothError as error:
                show(note(str(error), "problem"))
            else:
                st.rerun()


def _preset(key: str, value: object) -> str:
    """Only a field whose default is None can be emptied again."""
    st.session_state.setdefault(key, value)
    return key


def _told_apart(sources: list[str]) -> dict[str, str]:
    """The list cuts the end off a long name, where files mostly differ. So that end comes first."""
    return {
        each: each if len(each) <= _LONGEST_OPTION else f"…{each[-_LONGEST_OPTION + 8 :]} ({each})" for each in sources
    }


def _rate(visit: Visit, exchange_id: int, helpful: bool, *, replace: bool = False) -> None:
    feedback = Feedback(visit.quoth)
    if helpful:
        feedback.approve(exchange_id, replace=replace)
    else:
        feedback.reject(exchange_id, replace=replace)
        st.session_state["correcting"] = exchange_id
    st.rerun()


@st.dialog("Replace the earlier correction?")
def _replace(visit: Visit, exchange_id: int, helpful: bool, earlier: Rating) -> None:
    show(html("<p>Somebody has already said what is right for this question:</p><p>{}</p>", expected(earlier)))
    with st.container(horizontal=True):
        if st.button("Keep it", type="primary"):
            st.rerun()
        if st.button("Replace it"):
            _rate(visit, exchange_id, helpful, replace=True)
