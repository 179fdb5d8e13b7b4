"""An exchange as HTML: the question, the answer, and the sources below it."""

from markupsafe import Markup

from answering.answer import DECLINED, Answer, Citation, Computation
from app.web import source_view
from app.web.markup import html, joined, note, quiet, shortened
from app.web.sentences_view import VERDICTS, sentences, sign

_PLACES = 4  # that a card names


def question(answer: Answer) -> Markup:
    within = quiet(f"Only in {', '.join(answer.files)}") if answer.files else ""
    return html('<div class="q-question"><p dir="auto">{}</p>{}</div>', answer.question, within)


def answer(answer: Answer, *, with_grounds: bool = True) -> Markup:
    """A click on source n gives the action "n", counted through the citations or else the closest passages."""
    parts = [_rewritten(answer)]
    if answer.declined:
        advice = "" if answer.notices else " Try other words, or add a document that has one."
        parts.append(html('<div class="q-answer"><p>{}{}</p></div>', DECLINED, advice))
    elif answer.sentences:
        parts.append(html('<div class="q-answer">{}</div>', sentences(answer)))
    return html('<div class="q-reply">{}{}</div>', joined(parts), grounds(answer) if with_grounds else "")


def grounds(answer: Answer) -> Markup:
    """What stands below the answer's words."""
    parts = [_legend(answer), *map(_query, answer.computations), *map(note, answer.notices)]
    if answer.problem:
        parts.append(note(answer.problem, "problem"))
    for source in dict.fromkeys(citation.source for citation in answer.cited):
        own = [citation for citation in answer.cited if citation.source == source]
        parts.append(_card(own[0].n, own))
    if answer.closest:
        parts.append(quiet("The closest passage:"))
    parts += [_card(number, [citation]) + _whole(citation) for number, citation in enumerate(answer.closest, 1)]
    return joined(parts)


def growing(answer: Answer, seconds: float) -> Markup:
    if answer.settled:
        checked, draft = sentences(answer), answer.draft
    else:
        checked, draft = Markup(), "".join([*(each.gap + each.text for each in answer.sentences), answer.draft])
    unchecked = " Grey words are not checked yet." * bool(draft)
    return html(
        '<div class="q-growing">{}<div class="q-answer">{}{}</div><p class="q-quiet q-working">{}</p>{}</div>',
        _rewritten(answer),
        checked,
        html('<p class="q-draft" dir="auto">{}</p>', draft.strip()) if draft else "",
        answer.doing and f"{answer.doing}… {seconds:.0f} s.{unchecked}",
        joined(quiet(f"The best passage so far: {each.describe()}") + _whole(each) for each in answer.closest),
    )


def _query(computation: Computation) -> Markup:
    code = '<div class="q-code"><pre><code>{}</code></pre><p><button class="q-link q-copy">Copy</button></p></div>'
    return html('<details class="q-query"><summary>Show the query</summary>{}</details>', html(code, computation.query))


def _whole(citation: Citation) -> Markup:
    return html('<div class="q-closest">{}</div>', source_view.section(citation.headings, citation.lines))


def _rewritten(answer: Answer) -> Markup:
    return quiet(f"Searched for: {answer.rewritten}") if answer.rewritten else Markup()


def _legend(answer: Answer) -> Markup:
    used = {sentence.verdict for sentence in answer.sentences}
    keys = [html("<span>{} {}</span>", sign(name), words) for name, (_, words) in VERDICTS.items() if name in used]
    return html('<p class="q-legend">{}<span>{}</span></p>', joined(keys), answer.byline) if keys else Markup()


def _card(action: int, citations: list[Citation]) -> Markup:
    """They are all of one source."""
    first, places = citations[0], list(dict.fromkeys(filter(None, (each.place for each in citations))))
    where = "; ".join(places[:_PLACES]) + "; …" * (len(places) > _PLACES)
    numbers = f"{first.n}+" if citations[1:] else first.n
    return html(
        '<button class="q-card" data-action="{}">{}<span><b>{}</b><small>{}</small></span></button>{}',
        action,
        html('<span class="q-cite">{}</span>', numbers) if first.n else "",
        first.model_copy(update={"place": where}).describe(),
        shortened(first.one_line, 240) if first.n else "",
        source_view.page_link(first.url),
    )
