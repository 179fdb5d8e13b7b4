"""An answer as a chat message, for clients that show nothing but text, and such messages as history."""

import re
from collections.abc import Sequence

from answering.answer import DECLINED, Answer, Sentence, Verdict
from answering.layout import fenced
from app.api.bodies import Message
from quoth import Turn, UsageError
from retrieval.search import LONGEST_QUESTION

_RULE = "\n\n---\n\n"  # between the answer and what is said about it
_QUOTED = 240  # characters
_TURNS = 20
_SEARCHED = re.compile(r"^Searched for: (.+)$", re.MULTILINE)
_SOURCE = re.compile(r"^\[\d+\] (.+?)(?:, (?:page|sheet|rows?|lines?) |: “)", re.MULTILINE)
# Most clients draw Markdown, where a document's image or tag would make them fetch any address.
_FETCHES = re.compile(r"!(?=\[)|<(?=style|script|[a-z](?!\w*>))", re.IGNORECASE)


def sentence_text(answer: Answer, at: int) -> str:
    sentence = answer.sentences[at]
    words = " ".join(filter(None, (sentence.text, answer.marks(at), _doubt(sentence))))
    return _inert((sentence.gap if at else sentence.gap.lstrip()) + words)


def closing_text(answer: Answer, question: str) -> str:
    """What follows the last sentence."""
    notes = [
        f"[{number}] {quote.describe()}: “{quote.one_line[:_QUOTED]}{'…' * (len(quote.one_line) > _QUOTED)}”"
        for quote, number in answer.citations.items()
    ]
    if answer.queries and answer.queries[0] != question.strip():
        notes.append(f"Searched for: {answer.queries[0]}")
    notes += [f"The closest passage: {each.describe()}: “{each.text}”" for each in answer.closest]
    notes += filter(None, (answer.byline, *answer.notices, answer.problem))
    queries = [f"The query:\n\n{fenced(each.query, 'sql')}" for each in answer.computations]
    closing = "\n\n".join([*(" ".join(note.split()) for note in notes), *queries])
    return _inert((DECLINED if answer.declined else "") + (_RULE + closing if closing else ""))


def conversation(messages: Sequence[Message]) -> tuple[str, list[Turn]]:
    """The last question, and the turns before it."""
    spoken = [message for message in messages if message.role in ("user", "assistant")]
    if not spoken or spoken[-1].role != "user":
        raise UsageError("The last message is not the user's. End `messages` with the question.")
    turns: list[Turn] = []
    for message in spoken[:-1]:
        if message.role == "user":
            turns.append(Turn(message.text[:LONGEST_QUESTION]))
        elif turns:
            turns[-1] = _answered(turns[-1].question, message.text)
    return spoken[-1].text, [turn for turn in turns if turn.question.strip()][-_TURNS:]


def _answered(question: str, text: str) -> Turn:
    answer, _, closing = text.rpartition(_RULE) if _RULE in text else (text, "", "")
    searched = _SEARCHED.search(closing)
    sources = tuple(dict.fromkeys(_SOURCE.findall(closing)))
    return Turn(question, answer[:LONGEST_QUESTION], searched[1][:LONGEST_QUESTION] if searched else "", sources)


def _doubt(sentence: Sentence) -> str:
    if sentence.verdict not in (Verdict.UNVERIFIED, Verdict.UNSUPPORTED):
        return ""
    return f"({': '.join(filter(None, (sentence.verdict, sentence.reason.removesuffix('.'))))})"


def _inert(text: str) -> str:
    return _FETCHES.sub(r"\g<0> ", text)
