"""Makes a follow-up stand alone, and leaves a new question as it is."""

from collections.abc import Sequence
from dataclasses import dataclass

import regex

from answering.kinds import identifiers
from answering.llm import LLM
from answering.reach import Reach
from answering.reply import without_reasoning
from core.text.analyzer import document_terms, is_stop_word, query_terms
from core.text.matching import squeeze

_I = regex.IGNORECASE
_POINTS_BACK = regex.compile(
    r"\b(?:its?(?! (?:is )?(?:possible|safe|necessary|true|ok))|they|them|their|he|him|his|she|her|these|those|the same"
    r"|(?:this|that)(?=\W*$| (?:one|mean|work|cost|be|is|was|happen))|ones?(?=\W*$)|else|instead)\b",
    _I,
)
_ELLIPSIS = regex.compile(r"^\W*(?:(?:and |but )?(?:what|how) about|and(?! (?:wh|how|is|are|do|can)))\s+(.+?)\W*$", _I)
_NAME = regex.compile(r"(?<=\w\s)\p{Lu}[\w-]*(?: \p{Lu}[\w-]*)*")
_FILLER = frozenset(
    query_terms("tell know want need mean get use make give explain please thanks more long much many work way best")
)
_CARRIED = 4  # words
_ANSWERED_ALONE = 5.0  # the reranker's logit from which a question has found its own passage
_TURNS_SHOWN = 4

_RULES = """Rewrite the user's last message as one question that can be understood without the conversation.
Keep its language and its subject. If it can already be understood, or opens a new subject, repeat it unchanged.
Reply with the question alone."""


@dataclass(frozen=True)
class Turn:
    question: str
    answer: str = ""
    standalone: str = ""  # the question as it was searched for, if that is known
    sources: tuple[str, ...] = ()  # that the answer cited

    @property
    def whole_question(self) -> str:
        return self.standalone or self.question


def was_asked_alone(question: str, history: Sequence[Turn]) -> bool:
    """Asking something again must give the same sources, whatever has been asked in between."""
    return any(squeeze(question) == squeeze(turn.standalone) for turn in history) or (
        squeeze(question) == squeeze(history[0].question)
    )


def rewrite_by_llm(llm: LLM, question: str, history: Sequence[Turn]) -> str | None:
    """None if the reply is no question, as when a small model answers instead."""
    shown = "".join(
        f"User: {turn.whole_question[:500]}\nAssistant: {turn.answer[:400]}\n" for turn in history[-_TURNS_SHOWN:]
    )
    messages = [
        {"role": "system", "content": _RULES},
        {"role": "user", "content": f"{shown}\nLast message: {question}"},
    ]
    lines = without_reasoning("".join(llm.stream(messages))).splitlines()
    reply = regex.sub(r"^(?:[\w ]*(?:question|message|user)):", "", lines[0] if lines else "", flags=_I).strip(' "“”*')
    is_question = reply.endswith(("?", "？")) or (reply and not regex.search(r"[.\]。]$", reply))
    keeps_subject = all(squeeze(word) in squeeze(reply) for word in identifiers(question))
    return reply if is_question and keeps_subject and len(reply) < len(question) + 300 else None


def rewrite_by_rule(reach: Reach, question: str, history: Sequence[Turn]) -> str:
    earlier = history[-1].whole_question
    if (
        (ellipsis := _ELLIPSIS.match(question))
        and (new := _subjects(f"a {ellipsis[1]}"))
        and (old := _subjects(earlier))
    ):
        return earlier.replace(old[-1], new[0])  # "What about the X700?"
    pointer = _POINTS_BACK.search(question)
    has_own_antecedent = pointer and _subjects(question[: pointer.start()])
    if not ellipsis and (not pointer or has_own_antecedent) and _stands_alone(reach, question):
        return question
    carried = " ".join(_topic_words(question, history))
    return f"{question} ({carried})" if carried else question


def _stands_alone(reach: Reach, question: str) -> bool:
    hits = reach.with_relevance(question, reach.search(question, 3, rerank=False).hits)
    return any((hit.relevance or 0) > _ANSWERED_ALONE for hit in hits)


def _subjects(text: str) -> list[str]:
    return identifiers(text) or [name for name in _NAME.findall(text) if not is_stop_word(name)]


def _topic_words(question: str, history: Sequence[Turn]) -> list[str]:
    """The words of earlier questions that the conversation keeps coming back to, the latest turns counting most."""
    own = set(document_terms(question)) | _FILLER
    weights: dict[str, float] = {}
    spellings: dict[str, str] = {}
    for age, turn in enumerate(reversed(history[-_TURNS_SHOWN:])):
        answered = set(document_terms(turn.answer))
        for word in regex.findall(r"\w[\w.+#-]*\w", turn.whole_question):
            term = document_terms(word)[0] if document_terms(word) else ""
            if term and term not in own and not is_stop_word(word):
                weights[term] = weights.get(term, 0) + 0.5**age * (1 + (term in answered) + (not word.islower()))
                spellings.setdefault(term, word)
    kept = sorted(weights, key=lambda term: -weights[term])[:_CARRIED]
    return [word for term, word in spellings.items() if term in kept]
