"""The thumbs under an answer."""

import streamlit as st

from app.web.visit import Visit
from quoth.feedback import Feedback, Rating


def draw(visit: Visit, exchange_id: int, rated: Rating | None) -> None:
    """A second click on a thumb takes it back."""
    feedback = Feedback(visit.quoth)
    for label, icon, helpful in (("Right", ":material/thumb_up:", True), ("Wrong", ":material/thumb_down:", False)):
        chosen = rated if rated and rated.helpful == helpful else None
        if st.button(label, f"{label}-{exchange_id}", icon=icon, type="primary" if chosen else "tertiary"):
            if chosen:
                feedback.withdraw(chosen.id)
            elif helpful:
                feedback.approve(exchange_id)
            else:
                feedback.reject(exchange_id)
                st.session_state["correcting"] = exchange_id
            st.rerun()
    if rated:
        st.caption("In the test set", width="content")
    if st.session_state.get("correcting") == exchange_id:
        del st.session_state["correcting"]
        _correct(visit, exchange_id)


@st.dialog("What would be right?")
def _correct(visit: Visit, exchange_id: int) -> None:
    st.caption("Your thumb is saved. Whatever you add here lets the Quality page check this question.")
    with st.form("correction", border=False):
        source = st.selectbox("The file that holds the answer", visit.sources(), None, placeholder="Choose a file")
        page = st.number_input("Its page, for a PDF or slides", 1, value=None)
        answer = st.text_area("The right answer")
        unanswerable = st.checkbox("The documents do not answer this")
        if st.form_submit_button("Save", type="primary"):
            Feedback(visit.quoth).reject(exchange_id, source or "", page, answer, unanswerable)
            st.rerun()
