"""An answer as HTML: its sentences with their citations and verdicts, and the sources below."""

from markupsafe import Markup

from answering.answer import DECLINED, Answer, Citation
from app.web import source_view
from app.web.markup import html, joined, note, quiet, shortened

# Each has a sign and a kind of underline too, so that none rests on colour.
_VERDICTS = {
    "supported": ("✓", "Backed by the source"),
    "unverified": ("?", "Could not be confirmed; check the source"),
    "unsupported": ("✕", "Not supported by the source"),
    "quoted": ("”", "Quoted word for word"),
    "computed": ("=", "Computed by Quoth from the whole source"),
}


def question(answer: Answer) -> Markup:
    within = quiet(f"Only in {', '.join(answer.files)}") if answer.files else ""
    return html('<div class="q-question"><p dir="auto">{}</p>{}</div>', answer.question, within)


def answer(answer: Answer) -> Markup:
    """A click on source n gives the action "n", counted through the citations or else the closest passages."""
    parts = [_rewritten(answer)]
    if answer.declined:
        parts.append(html('<p class="q-answer">{}</p>', f"{DECLINED} Try other words, or add a document that has one."))
    elif answer.sentences:
        parts.append(html('<p class="q-answer" dir="auto">{}</p>', _sentences(answer)))
    parts += [_legend(answer), *map(note, answer.notices)]
    if answer.problem:
        parts.append(note(answer.problem, "problem"))
    parts += [_card(citation.n, citation, shortened(citation.text, 240)) for citation in answer.cited]
    if answer.closest:
        parts.append(quiet("The closest passage:"))
    parts += [_card(number, citation) + _whole(citation) for number, citation in enumerate(answer.closest, 1)]
    return html('<div class="q-reply">{}</div>', joined(parts))


def growing(answer: Answer) -> Markup:
    if answer.settled:
        checked, draft = _sentences(answer), answer.draft
    else:
        checked, draft = Markup(), " ".join([*(each.text for each in answer.sentences), answer.draft]).strip()
    return html(
        '<div class="q-growing">{}<p class="q-answer" dir="auto">{}{}</p><p class="q-quiet q-working">{}</p>{}</div>',
        _rewritten(answer),
        checked,
        html(' <span class="q-draft">{}</span>', draft) if draft else "",
        f"{answer.doing}. Grey words are not checked yet." if draft else answer.doing and f"{answer.doing}…",
        joined(quiet(f"The best passage so far: {each.describe()}") + _whole(each) for each in answer.closest),
    )


def _whole(citation: Citation) -> Markup:
    return html('<div class="q-closest">{}</div>', source_view.section(citation.headings, citation.lines))


def _rewritten(answer: Answer) -> Markup:
    return quiet(f"Searched for: {answer.rewritten}") if answer.rewritten else Markup()


def _sentences(answer: Answer) -> Markup:
    return joined(
        html("{}{}", each.gap if at else each.gap.lstrip(), _sentence(answer, at))
        for at, each in enumerate(answer.sentences)
    )


def _sentence(answer: Answer, at: int) -> Markup:
    sentence = answer.sentences[at]
    mark = '<button class="q-cite" data-action="{0}" aria-label="Source {0}" title="{1}">{0}</button>'
    marks = joined(html(mark, number, answer.cited[number - 1].describe()) for number in answer.numbers(at))
    if not sentence.verdict:
        return html("{}{}", sentence.text, marks)
    sign = "" if sentence.verdict == "quoted" else _sign(sentence.verdict)
    reason = html(' <span class="q-reason">{}</span>', sentence.reason) if sentence.reason else ""
    template = '<span class="q-said q-{}">{}</span><span class="q-marks">{}{}</span>{}'
    return html(template, sentence.verdict, sentence.text, sign, marks, reason)


def _sign(verdict: str) -> Markup:
    sign, meaning = _VERDICTS[verdict]
    return html('<span class="q-sign q-{0}" role="img" aria-label="{1}" title="{1}">{2}</span>', verdict, meaning, sign)


def _legend(answer: Answer) -> Markup:
    used = {sentence.verdict for sentence in answer.sentences}
    keys = [html("<span>{} {}</span>", _sign(name), words) for name, (_, words) in _VERDICTS.items() if name in used]
    return html('<p class="q-legend">{}<span>{}</span></p>', joined(keys), answer.byline) if keys else Markup()


def _card(action: int, citation: Citation, words: str = "") -> Markup:
    return html(
        '<button class="q-card" data-action="{}">{}<span><b>{}</b><small>{}</small></span></button>',
        action,
        html('<span class="q-cite">{}</span>', citation.n) if citation.n else "",
        citation.describe(),
        words,
    )
