"""Makes a follow-up stand alone, and leaves a new question as it is."""

from collections.abc import Sequence
from dataclasses import dataclass

import regex

from answering.kinds import identifiers
from answering.llm import LLM
from answering.reply import without_reasoning
from core.text.analyzer import document_terms, is_stop_word
from core.text.matching import squeeze

_I = regex.IGNORECASE
_POINTS_BACK = regex.compile(
    # An "it" before "to", "that" or "when" stands for what follows: "Is it safe to…", "What does it mean when…"
    r"\b(?:(?P<pronoun>it(?!(?: is)? (?:take|mean|cost|possible|safe|necessary|true|ok|better) (?:to|that|when|if))"
    r"|they|them|he|him|she)|(?P<possessive>its|their|his|her)|these|those|the same|else|instead"
    r"|(?:this|that)(?=\W*$| (?:one|mean|work|cost|be|is|was|happen|error|problem|issue|feature|model))"
    r"|ones?(?=\W*$))\b",
    _I,
)
_ELLIPSIS = regex.compile(r"^\W*(?:(?:and |but )?(?:what|how) about|and(?! (?:wh|how|is|are|do|can)))\s+(.+?)\W*$", _I)
_NAME = regex.compile(r"(?<=\w\s)\p{Lu}[\w-]*(?: \p{Lu}[\w-]*)*")
_FILLER = frozenset(
    document_terms(
        "tell know want need mean get use make give explain please thanks more long much many work way best else "
        "example detail why how when where who what really happen next fix other"
    )
)
_CARRIED = 4  # words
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


def rewrite_by_rule(question: str, history: Sequence[Turn]) -> str:
    """Only a question that points back, or says nothing of its own, is changed."""
    earlier = history[-1].whole_question
    subjects, ellipsis, pointer = _subjects(earlier), _ELLIPSIS.match(question), _POINTS_BACK.search(question)
    if ellipsis and subjects and (new := _subjects(f"a {ellipsis[1]}")):
        return earlier.replace(subjects[-1], new[0])  # "What about the X700?"
    before = question[: pointer.start()] if pointer else ""
    points_back = pointer and not _subjects(before) and len(_own_terms(before)) < 3
    if not (ellipsis or points_back or not _own_terms(question)):
        return question
    carried = _topic_words(question, history)
    meant = subjects or (carried if len(carried) == 1 else [])
    if pointer and meant and (pointer["pronoun"] or pointer["possessive"]):
        named = " ".join(dict.fromkeys(meant)) + "'s" * bool(pointer["possessive"])
        return question[: pointer.start()] + named + question[pointer.end() :]
    return f"{question} ({' '.join(carried)})" if carried else question


def _own_terms(text: str) -> set[str]:
    return {term for word in text.split() if not is_stop_word(word) for term in document_terms(word)[:1]} - _FILLER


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
