"""The page that turns feedback into figures."""

from functools import partial
from importlib.util import find_spec

import streamlit as st

from app.server.shared import served
from app.server.tasks import Task
from app.web import downloads, measuring, plots, rating, run_view
from app.web.markup import clickable, html, link, note, quiet, show, table
from app.web.visit import Visit, current, existing_collections
from app.wording import describe_tuned
from core.storage.tokens import Role
from core.text.words import counted
from eval.runs import list_runs
from eval.statistics import SIGNIFICANCE
from eval.tuning import search as tuning
from quoth.feedback import Feedback, Rating

_POLL_SECONDS = 1


def page() -> None:
    visit = current()
    st.title("Quality", anchor=False)
    st.caption("Each answer that you mark right or wrong joins this collection's test set. Quoth can be scored on it.")
    feedback = Feedback(visit.quoth)
    ratings = feedback.every()
    task = served().measurements.get(visit.collection)
    running = bool(task and task.running)
    if ratings:
        _show_test_set(visit, feedback, ratings)
    else:
        show(note("The test set is empty. Ask something in the chat, then click Right or Wrong under the answer."))
    _offer_actions(visit, ratings, running)
    if task and running:
        _follow(task)
    elif task and task.problem:
        show(note(task.problem, "problem"))
    elif task and task.value:
        _show_tuning(visit, task.value)
    if visit.collection in existing_collections(visit.grant):
        collection = visit.quoth.resolve()
        _show_tuned(visit, describe_tuned(collection.tuned))
        named = (run for run in list_runs(visit.quoth.settings.home) if run.collection == collection.name)
        own = (collection.id,) if collection.created else (collection.id, None)  # the first release's runs name no id
        if runs := [run for run in named if run.collection_id in own]:
            run_view.draw(runs)


def _show_tuned(visit: Visit, tuned: str) -> None:
    if tuned:
        show(quiet(f"Tuned for this collection: {tuned}."))
        if visit.grant.may(Role.ADMIN) and st.button("Go back to the defaults", icon=":material/restart_alt:"):
            visit.quoth.reset_tuned()
            served().measurements.forget(visit.collection)
            st.rerun()


def _show_test_set(visit: Visit, feedback: Feedback, ratings: list[Rating]) -> None:
    with st.expander(f"Test set: {counted(len(ratings), 'question')}"):
        rows = [
            (
                html("{}<small>{}</small>", each.question, "Only in " * bool(each.files) + ", ".join(each.files)),
                "Right" if each.helpful else "Wrong",
                rating.expected(each),
                html('<span class="q-links">{}{}</span>', link("Edit", f"edit:{each.id}"), link("Remove", each.id)),
            )
            for each in reversed(ratings)
        ]
        chosen = clickable(table(["Question", "Marked", "Expected", ""], rows), "test-set")
        for each in ratings:
            if chosen == f"edit:{each.id}":
                rating.edit(visit, each)
            elif chosen == str(each.id):
                feedback.withdraw(each.id)
                st.rerun()
        with st.container(horizontal=True):
            downloads.offer("JSON Lines", "feedback.jsonl", "secondary", collection=visit.collection)
            downloads.offer("CSV", "feedback.csv", "secondary", collection=visit.collection)


def _offer_actions(visit: Visit, ratings: list[Rating], running: bool) -> None:
    sourced = sum(bool(each.sources) for each in ratings)
    start = partial(served().measurements.start, visit.collection)
    with st.container(horizontal=True, vertical_alignment="center"):
        buttons = st.container(horizontal=True, width="content")
        with_answers = st.checkbox(
            "Score the answers too",
            bool(ratings and find_spec("ragas")),
            disabled=not (ratings and find_spec("ragas")),
            help="Asks every question again, which is slower than scoring the search. It needs the `eval` extra.",
        )
        with_judge = st.checkbox(
            "Let the built-in model judge them",
            disabled=not with_answers,
            help="Adds Ragas's judged metrics, at over a minute a question.",
        )
    unready = running or not (sourced or with_answers)
    if buttons.button("Evaluate", icon=":material/fact_check:", type="primary", disabled=unready):
        start(partial(measuring.evaluate, visit.quoth, with_answers, with_judge))
        st.rerun()
    if buttons.button("Tune", icon=":material/tune:", disabled=running or sourced < tuning.FEWEST_QUESTIONS):
        start(partial(measuring.tune, visit.quoth))
        st.rerun()
    if ratings and not sourced:
        show(quiet("To score the search, mark a cited answer as right, or name the right file for a wrong one."))
    elif ratings and sourced < tuning.FEWEST_QUESTIONS:
        needs = f"It needs {tuning.FEWEST_QUESTIONS} questions with a known source, and has {sourced}."
        show(quiet(f"Tune looks for better search settings. {needs}"))


@st.fragment(run_every=_POLL_SECONDS)
def _follow(task: Task) -> None:
    if not task.running:
        st.rerun()
    stage, done, total = task.progress
    st.progress(done / total if total else 0.0)
    show(quiet(f"{stage}: {done} of {total}" if total else f"{stage}…"))
    st.button("Stop", type="tertiary", icon=":material/stop_circle:", on_click=task.stop.set)


def _show_tuning(visit: Visit, tuned: measuring.Tuned) -> None:
    found = tuned.found
    st.header("Tuning", anchor=False)
    sure = "more than chance" if found.change.p < SIGNIFICANCE else "within chance"
    scores = (
        f"The search scores {found.present_score:.2f} of 1 at present, and {found.held_out_score:.2f} "
        f"with tuned settings on questions that they were not chosen on. The difference is {sure}."
    )
    if not found.is_better:
        show(note(f"Your present settings stay: none is surely better. {scores}"))
    else:
        show(
            note(f"{'Saved for this collection.' if tuned.applied else 'Other settings did better.'} {scores}", "good")
        )
        changes = [
            (key, found.present.get(key), best) for key, best in found.best.items() if best != found.present[key]
        ]
        show(table(["Setting", "Before", "Tuned"], changes))
        for key in sorted(visit.quoth.settings.search.model_fields_set.intersection(found.best)):
            show(note(f"Your own search.{key} overrides what is tuned. Unset it.", "warning"))
        if not visit.grant.may(Role.ADMIN):
            show(quiet("Only an admin token can save these settings."))
        elif not tuned.applied and st.button("Use these settings", type="primary"):
            tuned.applied = tuning.apply(tuned.dataset, found)
            st.rerun()
    plots.curves(found.curves, tuning.METRIC)
