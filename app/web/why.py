"""The page that shows how a question's passages were ranked."""

from typing import Any

import streamlit as st
from markupsafe import Markup

from answering.citing import cite_passage
from app.web.markup import clickable, html, joined, marked, note, quiet, show
from app.web.visit import Visit, current
from core.chunks import Passage
from quoth import Answer, Filters, Hit
from quoth.explanation import Explanation, Stage, explain, matched_terms, matches
from retrieval.search import LONGEST_QUESTION

_SHOWN = 6
_SNIPPET = 130  # characters
_STAGES = {
    "keyword": ("Keyword", "Passages that use your words (BM25)"),
    "dense": ("Meaning", "Passages that say something alike (dense)"),
    "fused": ("Fused", "The two lists merged into one"),
    "reranked": ("Reranked", "The best ones, read again with the question"),
}
_MODES = {"hybrid": "Both", "keyword": "Keyword", "dense": "Meaning"}
_FUSIONS = {"rrf": "Rank (RRF)", "relative": "Score"}


def page() -> None:
    visit = current()
    st.title("Why this answer", anchor=False)
    st.caption("Quoth finds passages in two ways, merges the lists, and answers from the best of the last one.")
    if not visit.sources():
        show(note("Add a document first, on the Documents page."))
        return
    asked = visit.why or [Answer(files=visit.files), *visit.conversations.exchanges(visit.chat).values()][-1]
    query = st.text_input("Question", asked.standalone, LONGEST_QUESTION, placeholder="Type a question and press Enter")
    options = _controls(visit)
    if not query.strip():
        return
    files = asked.files if asked.files and st.toggle("Only in the files that the chat was narrowed to", True) else []
    if files:
        show(quiet(", ".join(files)))
    found = explain(visit.quoth, query, Filters(exact_sources=files), _SHOWN, **options)
    if found.notice:
        show(note(found.notice))
    passages = {hit.passage.id: hit.passage for stage in reversed(found.stages) for hit in stage.hits}
    # Lettered by the usual order, so that a passage keeps its letter while the controls move it.
    letters = {key: _letter(at) for at, key in enumerate(dict.fromkeys([*found.usual, *passages]))}
    columns = joined(_column(query, stage, found, letters) for stage in found.stages)
    if (chosen := clickable(html('<div class="q-stages">{}</div>', columns), "stages")) and int(chosen) in passages:
        visit.source = cite_passage(passages[int(chosen)])
        st.rerun()
    st.caption("A passage has the same letter in every list. The controls are for trying out; the chat stays as it is.")


def _controls(visit: Visit) -> dict[str, Any]:
    usual = visit.quoth.search_settings()
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium", key="controls"):
        mode = st.segmented_control(
            "Search by", list(_MODES), default=usual.mode, required=True, format_func=_MODES.__getitem__
        )
        alone = mode != "hybrid"
        fusion = st.segmented_control(
            "Fuse by",
            list(_FUSIONS),
            default=usual.fusion,
            required=True,
            format_func=_FUSIONS.__getitem__,
            disabled=alone,
        )
        alpha = st.slider("Alpha: 0 is keyword, 1 is meaning", 0.0, 1.0, usual.alpha, 0.05, disabled=alone, width=260)
        rerank = st.toggle("Rerank", usual.rerank, disabled=alone)
    return {"mode": mode, "fusion": fusion, "alpha": alpha, "rerank": rerank}


def _letter(at: int) -> str:
    return chr(ord("A") + at % 26) * (at // 26 + 1)


def _column(query: str, stage: Stage, found: Explanation, letters: dict[int, str]) -> Markup:
    name, meaning = _STAGES[stage.name]
    is_last = stage is found.stages[-1]
    cards = joined(
        html(
            '<button class="q-hit" data-action="{}"><span class="q-rank"><i>{}</i>#{} {}<code>{:.3g}</code></span>'
            "<b>{}</b><span>{}</span><small>{}</small></button>",
            hit.passage.id,
            letters[hit.passage.id],
            rank,
            _movement(rank, found.usual.get(hit.passage.id)) if is_last else "",
            hit.score,
            hit.passage.source.rpartition("/")[2] + (f", page {hit.passage.page}" if hit.passage.page else ""),
            _snippet(query, hit.passage),
            _detail(query, stage.name, hit),
        )
        for rank, hit in enumerate(stage.hits, 1)
    )
    return html(
        '<section class="q-stage" data-stage="{}"><h3>{} <small>{:.1f} ms</small></h3>{}{}</section>',
        stage.name,
        name,
        stage.milliseconds,
        quiet(meaning),
        cards or quiet("Nothing was found."),
    )


def _movement(rank: int, usual: int | None) -> Markup:
    if rank == usual:
        return Markup()
    words = "new" if usual is None else f"{'▲' if rank < usual else '▼'} was #{usual}"
    return html('<em title="Against the settings that the chat uses">{}</em>', words)


def _detail(query: str, stage: str, hit: Hit) -> str:
    if stage in ("keyword", "dense"):
        terms = matched_terms(query, hit.passage)
        return f"Matches: {', '.join(terms)}" if terms else "Shares no word with the question"
    earlier = {"keyword": hit.keyword, "meaning": hit.dense} if stage == "fused" else {"fused": hit.fused}
    parts = [f"{name} #{standing.rank}" for name, standing in earlier.items() if standing]
    relevance = f"; relevance {hit.relevance:.1f}" if hit.relevance is not None else ""
    return f"From {' and '.join(parts)}{relevance}"


def _snippet(query: str, passage: Passage) -> Markup:
    """The stretch with most matches."""
    text = " ".join(passage.chunk.text.split())
    starts = [start for start, _ in matches(query, passage, text)]
    best = max(starts, key=lambda first: sum(first <= start < first + _SNIPPET - 30 for start in starts), default=0)
    begin = text.find(" ", best - 25, best) + 1 or best if best > 25 else 0
    piece = "…" * bool(begin) + text[begin : begin + _SNIPPET] + "…" * (begin + _SNIPPET < len(text))
    return marked(piece, matches(query, passage, piece))
