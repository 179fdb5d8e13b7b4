"""A collection's evaluations: one in detail, and all of its kind side by side."""

import streamlit as st

from app.web import plots
from app.web.markup import joined, note, quiet, shortened, show, table
from core.text.words import counted
from eval.reports.metric_names import plain_name
from eval.reports.summary import Summary, summarise
from eval.runs import DEFAULT, Run
from eval.statistics import SIGNIFICANCE, compare, estimate

_COMPARED = 8
_FEW = 10
_SYSTEMS = {
    "keyword": "Keyword alone",
    "dense": "Meaning alone",
    "rrf": "Fused by rank",
    "relative": "Fused by score",
    DEFAULT: "Your settings",
}


def draw(runs: list[Run]) -> None:
    """`runs` are newest first."""
    names = {run.id: f"Run {len(runs) - at}" for at, run in enumerate(runs)}
    by_label = {f"{names[run.id]}: {_describe(run)}": run for run in runs}
    st.header("Results", anchor=False)
    run = by_label[st.selectbox("Run", list(by_label), label_visibility="collapsed")]
    summary = summarise(run)
    alike = [each for each in runs if each.headline == run.headline and _scores(each)]
    warnings = joined(note(text, "warning") for text in [*run.gaps, *run.problems[:_FEW]])
    few = " With so few questions, take this as a hint only." * (len(_scores(run)) < _FEW)
    if summary.tally:
        show(note(f"{summary.tally} {_change(run, alike, names)}".strip() + few) + warnings)
        _show_misses(summary)
    if not _scores(run):
        show(note("No question of this run could be scored. Give the right source or answer with a thumb down."))
        return
    headline = plain_name(run.headline)
    if not summary.tally:
        score = f"{headline}: {summary.estimates[DEFAULT][run.headline].mean:.2f} of 1 ({run.headline})."
        aside = " This scores the search, and not the answers." * (run.kind == "retrieval")
        show(note(f"{score}{aside} {_change(run, alike, names)}".strip() + few) + warnings)
    left, right = st.columns(2, gap="medium")
    with left:
        st.subheader("This run", anchor=False)
        if run.kind == "retrieval":
            by_system = {_SYSTEMS.get(name, name): found[run.headline] for name, found in summary.estimates.items()}
            plots.bars(by_system, headline)
        else:
            shares = {plain_name(name): each for name, each in summary.estimates[DEFAULT].items() if each.high <= 1}
            plots.bars(shares, "Share")
    with right:
        st.subheader("Run against run", anchor=False)
        near = alike[max(alike.index(run) - _COMPARED // 2, 0) :][:_COMPARED]
        plots.bars({names[each.id]: estimate([*_scores(each).values()]) for each in near}, headline)
    show(quiet("Bars are means. The thin lines are 95% intervals, which narrow as the test set grows."))
    show(joined(map(quiet, run.notes)))
    if summary.worst and not summary.tally:
        st.subheader("Questions that went worst", anchor=False)
        rows = [(q["text"], f"{q['score']:.2f}", _named(q["expected"]), _named(q["found"])) for q in summary.worst]
        show(table(["Question", "Score", "Expected", "Found"], rows))


def _show_misses(summary: Summary) -> None:
    if missed := summary.missed:
        rows = [
            (each["text"], each["grade"].capitalize(), shortened(each["given"], 240), shortened(each["wanted"], 240))
            for each in missed
        ]
        show(table(["Question", "State", "Answer", "Expected"], rows))


def _describe(run: Run) -> str:
    day, clock = run.id[:8], run.id[9:13]
    kind = "search" if run.kind == "retrieval" else run.kind
    when = f"{day[:4]}-{day[4:6]}-{day[6:]} {clock[:2]}:{clock[2:]}"
    return f"{kind}, {counted(len(run.questions), 'question')} of {run.dataset}, {when}"


def _scores(run: Run) -> dict[str, float]:
    return run.scores.get(DEFAULT, {}).get(run.headline, {})


def _change(run: Run, alike: list[Run], names: dict[str, str]) -> str:
    for earlier in alike[alike.index(run) + 1 :]:
        if earlier.dataset == run.dataset and (change := compare(_scores(run), _scores(earlier))):
            sure = "more than chance" if change.p < SIGNIFICANCE else "within chance"
            return f"On the questions shared with {names[earlier.id]} it moved by {change.difference:+.2f}, {sure}."
    return ""


def _named(targets: list[str]) -> str:
    return ", ".join(dict.fromkeys(name.split("#chunk=")[0].split("#quote=")[0] for name in targets))
