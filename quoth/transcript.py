"""A conversation as Markdown, in which nobody's words can become a link, an image or a formula."""

import re
from collections.abc import Iterable, Iterator

from answering.answer import DECLINED, Verdict
from quoth.exchanges import Exchange, Statement, marks

_ACTIVE = re.compile(r"[\\`*_\[\]<>&$#|~!@]|:(?=\S)|(?<=www)\.|^[-+=]|(?<=\d)[.)](?= )", re.MULTILINE)


def as_markdown(title: str, exchanges: Iterable[Exchange]) -> str:
    parts = [f"# {_line(title)}", *(part for exchange in exchanges for part in _paragraphs(exchange))]
    return "\n\n".join(filter(None, parts)) + "\n"


def _paragraphs(exchange: Exchange) -> Iterator[str]:
    yield f"## {_line(exchange.question)}"
    if exchange.rewritten:
        yield f"*Searched for: {_line(exchange.rewritten)}*"
    yield DECLINED if exchange.declined else "".join(map(_statement, exchange.statements)).strip()
    yield from (f"*{_line(note)}*" for note in (*exchange.notices, exchange.problem) if note)
    for number, citation in enumerate(exchange.citations, 1):
        yield f"> **[{number}] {_line(citation.describe())}**\n>\n> {_line(citation.quote)}"


def _statement(statement: Statement) -> str:
    doubt = ": ".join(filter(None, (statement.verdict, statement.reason)))
    verdict = f"*({_line(doubt)})*" if statement.verdict in (Verdict.UNVERIFIED, Verdict.UNSUPPORTED) else ""
    gap = re.sub(r"\n+", "\n\n", statement.gap)
    return gap + " ".join(filter(None, (_line(statement.text), marks(statement.numbers), verdict)))


def _line(text: str) -> str:
    return _ACTIVE.sub(r"\\\g<0>", " ".join(text.split()))
