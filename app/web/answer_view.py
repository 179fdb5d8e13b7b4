"""An answer as HTML: its sentences with their citations and verdicts, and the sources below."""

from markupsafe import Markup

from answering.answer import DECLINED
from app.web.markup import html, joined, note, quiet, shortened
from quoth.conversations import Snapshot
from quoth.exchanges import Citation, Exchange, Statement

# Each has a sign and a kind of underline too, so that none rests on colour.
_VERDICTS = {
    "supported": ("✓", "Backed by the source"),
    "unverified": ("?", "Could not be confirmed; check the source"),
    "unsupported": ("✕", "Not supported by the source"),
    "quoted": ("”", "Quoted word for word"),
}


def question(exchange: Exchange) -> Markup:
    within = quiet(f"Only in {', '.join(exchange.files)}") if exchange.files else ""
    return html('<div class="q-question"><p dir="auto">{}</p>{}</div>', exchange.question, within)


def answer(exchange: Exchange) -> Markup:
    """A click on source n gives the action "n", counted through the citations or else the nearest passages."""
    parts = [_rewritten(exchange)]
    if exchange.declined:
        parts.append(html('<p class="q-answer">{}</p>', f"{DECLINED} Try other words, or add a document that does."))
    elif exchange.statements:
        parts.append(html('<p class="q-answer" dir="auto">{}</p>', _sentences(exchange)))
    parts += [_legend(exchange), *map(note, exchange.notices)]
    if exchange.problem:
        parts.append(note(exchange.problem, "problem"))
    if exchange.nearest:
        parts.append(quiet("The nearest passages:"))
    for number, citation in enumerate(exchange.citations or exchange.nearest, 1):
        parts.append(_source(number, citation, numbered=bool(exchange.citations)))
    return html('<div class="q-reply">{}</div>', joined(parts))


def growing(snapshot: Snapshot) -> Markup:
    exchange = snapshot.exchange
    if snapshot.settled:
        checked, draft = _sentences(exchange), snapshot.draft
    else:
        checked, draft = Markup(), " ".join([*(each.text for each in exchange.statements), snapshot.draft]).strip()
    doing = "Writing. Grey words are not checked yet." if checked or draft else "Reading your documents…"
    return html(
        '<div class="q-growing">{}<p class="q-answer" dir="auto">{}{}</p><p class="q-quiet q-working">{}</p></div>',
        _rewritten(exchange),
        checked,
        html(' <span class="q-draft">{}</span>', draft) if draft else "",
        doing,
    )


def _rewritten(exchange: Exchange) -> Markup:
    return quiet(f"Searched for: {exchange.rewritten}") if exchange.rewritten else Markup()


def _sentences(exchange: Exchange) -> Markup:
    return joined(
        html("{}{}", each.gap if at else each.gap.lstrip(), _sentence(each, exchange))
        for at, each in enumerate(exchange.statements)
    )


def _sentence(statement: Statement, exchange: Exchange) -> Markup:
    mark = '<button class="q-cite" data-action="{0}" aria-label="Source {0}" title="{1}">{0}</button>'
    marks = joined(html(mark, number, exchange.citations[number - 1].describe()) for number in statement.numbers)
    if not statement.verdict:
        return html("{}{}", statement.text, marks)
    sign = "" if statement.verdict == "quoted" else _sign(statement.verdict)
    reason = html(' <span class="q-reason">{}</span>', statement.reason) if statement.reason else ""
    template = '<span class="q-said q-{}">{}</span><span class="q-marks">{}{}</span>{}'
    return html(template, statement.verdict, statement.text, sign, marks, reason)


def _sign(verdict: str) -> Markup:
    sign, meaning = _VERDICTS[verdict]
    return html('<span class="q-sign q-{0}" role="img" aria-label="{1}" title="{1}">{2}</span>', verdict, meaning, sign)


def _legend(exchange: Exchange) -> Markup:
    used = {statement.verdict for statement in exchange.statements}
    keys = [html("<span>{} {}</span>", _sign(name), words) for name, (_, words) in _VERDICTS.items() if name in used]
    if keys and exchange.writer:
        keys.append(html("<span>Written by {}</span>", exchange.writer))
    return html('<p class="q-legend">{}</p>', joined(keys)) if keys else Markup()


def _source(number: int, citation: Citation, *, numbered: bool) -> Markup:
    return html(
        '<button class="q-card" data-action="{}">{}<span><b>{}</b><small>{}</small></span></button>',
        number,
        html('<span class="q-cite">{}</span>', number) if numbered else "",
        citation.describe(),
        shortened(citation.quote, 240),
    )
