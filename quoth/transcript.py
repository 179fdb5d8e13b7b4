"""A conversation as Markdown, in which nobody's words can become a link, an image or a formula."""

import re
from collections.abc import Iterable, Iterator

from answering.answer import DECLINED, Answer, Verdict

_ACTIVE = re.compile(r"[\\`*_\[\]<>&$#|~!@]|:(?=\S)|(?<=www)\.|^[-+=]|(?<=\d)[.)](?= )", re.MULTILINE)


def as_markdown(title: str, exchanges: Iterable[Answer]) -> str:
    parts = [f"# {_line(title)}", *(part for exchange in exchanges for part in _paragraphs(exchange))]
    return "\n\n".join(filter(None, parts)) + "\n"


def _paragraphs(answer: Answer) -> Iterator[str]:
    yield f"## {_line(answer.question)}"
    if answer.rewritten:
        yield f"*Searched for: {_line(answer.rewritten)}*"
    yield DECLINED if answer.declined else "".join(_sentence(answer, at) for at in range(len(answer.sentences))).strip()
    yield from (f"*{_line(note)}*" for note in (answer.byline, *answer.notices, answer.problem) if note)
    for citation in answer.cited or answer.closest:
        label = f"[{citation.n}]" if answer.cited else "The closest passage:"
        yield f"> **{label} {_line(citation.describe())}**\n>\n> {_line(citation.text)}"


def _sentence(answer: Answer, at: int) -> str:
    sentence = answer.sentences[at]
    doubt = ": ".join(filter(None, (sentence.verdict, sentence.reason)))
    verdict = f"*({_line(doubt)})*" if sentence.verdict in (Verdict.UNVERIFIED, Verdict.UNSUPPORTED) else ""
    gap = re.sub(r"\n+", "\n\n", sentence.gap)
    return gap + " ".join(filter(None, (_line(sentence.text), answer.marks(at), verdict)))


def _line(text: str) -> str:
    return _ACTIVE.sub(r"\\\g<0>", " ".join(text.split()))
