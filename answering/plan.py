"""Makes a follow-up stand alone, and leaves a new question as it is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import regex

from answering.answer import Answer
from answering.gather import Evidence, gather
from answering.references import codes_in, is_about_a_sibling, is_lookup
from answering.scope import SearchScope
from core.chunks import Passage
from core.documents import Kind
from core.models.llm import Messages
from core.text.analyzer import query_terms
from core.text.paths import path_words
from core.text.words import squeeze

_TURNS_SHOWN = 5
_TURNS_SEARCHED = 3
_FEW_TERMS = 4
_OWN_SUBJECT = 3  # terms
# In the cross-encoder's logits.
_STAYING = 3  # by which a new subject must beat that of the turn before
_TIED = 2
_UNRELATED = -10.5
_ANSWERED_ALONE = 3

# A small model repeats a follow-up unchanged unless it has first had to say what the follow-up leaves out.
_RULES = (
    "Say whether the new question is clear by itself. If it is not, write it out in full for someone who has not "
    "seen the earlier questions."
)
_EXAMPLES = (
    (["What is a Roth IRA?", "My card was declined abroad"], "and what can I do about it?",
     'no, "it" is my card being declined abroad\nIn full: What can I do about my card being declined abroad?'),
    (["How do I descale the K20 kettle?"], "who approves invoices", "yes"),
    (["how do i order new badges", "where is the canteen"], "back to the first thing, why do they take so long",
     'no, "they" are new badges\nIn full: Why do new badges take so long?'),
    (["What is the notice period?"], "Where do I park my bike?", "yes"),
    (["What does a day ticket cost for adults?"], "what about children?",
     "no, it is about the cost of a day ticket\nIn full: What does a day ticket cost for children?"),
    (["Wie viel Urlaub habe ich?"], "Wann verfällt er?", 'no, "er" is der Urlaub\nIn full: Wann verfällt der Urlaub?'),
)  # fmt: skip
_CLEAR = "Clear by itself: "
_LABEL = regex.compile(rf"\A(?:{_CLEAR}.*\s*)?(?:(?:In full|[\w ]*question):)?", regex.IGNORECASE)


@dataclass(frozen=True)
class Turn:
    question: str
    answer: str = ""
    standalone: str = ""  # the question as it was searched for, if that is known
    sources: tuple[str, ...] = ()  # that the answer cited

    @classmethod
    def of(cls, answer: Answer) -> Self:
        sources = tuple(dict.fromkeys(citation.source for citation in answer.cited))
        return cls(answer.question, answer.text, answer.standalone, sources)

    @property
    def whole_question(self) -> str:
        return self.standalone or self.question


def may_follow_up(question: str, history: Sequence[Turn]) -> bool:
    """Asking something again must give the same sources, whatever has been asked in between."""
    asked_alone = [turn.standalone for turn in history] + [turn.question for turn in history[:1]]
    return bool(history) and squeeze(question) not in map(squeeze, asked_alone) and not is_lookup(question)


def rewrite_by_model(
    suggest: Callable[[Messages], str], question: str, alone: Evidence, history: Sequence[Turn]
) -> str | None:
    """None if the reply is no rewriting, as when a small model answers instead."""
    messages = [{"role": "system", "content": _RULES}]
    for earlier, new, ruling in _EXAMPLES:
        messages += [_conversation(list(map(Turn, earlier)), new), {"role": "assistant", "content": _CLEAR + ruling}]
    reply = suggest([*messages, _conversation(history[-_TURNS_SHOWN:], question)]).strip()
    full = _LABEL.sub("", reply).strip().partition("\n")[0].strip(' "“”*')
    if reply.lower().startswith(f"{_CLEAR}yes".lower()) or squeeze(full) == squeeze(question):
        return question
    is_question = full.endswith(("?", "？")) or (full and not regex.search(r"[.\]。]$", full))
    keeps_codes = all(squeeze(word) in squeeze(full) for word in codes_in(question))
    if not is_question or not keeps_codes or len(full) > len(question) + 300:
        return None
    if _mixes_subjects(full, question, history):
        return rewrite_by_model(suggest, question, alone, history[-1:])
    own = set(query_terms(question))
    swaps_subject = len(own.intersection(query_terms(full))) * 2 < len(own)
    drags_in_a_code = len(own) >= _OWN_SUBJECT and len(codes_in(full)) > len(codes_in(question))
    return question if alone.relevance > _ANSWERED_ALONE and (swaps_subject or drags_in_a_code) else full


def _mixes_subjects(rewritten: str, question: str, history: Sequence[Turn]) -> bool:
    """It is about the latest turn, and has taken in an older one too. A small model does that with what it is shown."""
    added = set(query_terms(rewritten)).difference(query_terms(question))
    latest = set(query_terms(history[-1].whole_question))
    older = {term for turn in history[:-1] for term in query_terms(turn.whole_question)}
    return 0 < len(added & older - latest) <= len(added & latest - older)


def rewrite_by_search(scope: SearchScope, question: str, alone: Evidence, history: Sequence[Turn]) -> str:
    """A question stays with the latest turn whose document answers it about as well as any, or where it is vague."""
    is_vague, subjects = _is_vague(question, alone), []
    needed = _UNRELATED if is_vague else max(alone.relevance - _STAYING, _UNRELATED)
    for turn in reversed(history[-_TURNS_SEARCHED:]):
        for found in gather(scope, turn.whole_question).candidates[:1]:
            if is_about_a_sibling(question, _subject(found.passage)):  # P11 is asked for, and that turn was about P10
                continue
            nearby = scope.passages(found.passage.document_id, found.passage)
            subjects.append(_subject(found.passage))
            logits = scope.relevance(question, [(each.chunk.model_text, each.language) for each in nearby])
            if any(logit > needed for logit in logits):
                return f"{question} ({subjects[-1]})"
    return f"{question} ({subjects[0]})" if is_vague and subjects else question


def _is_vague(question: str, alone: Evidence) -> bool:
    """It says little, and several documents answer that little equally well, as with "How do I fix it?"."""
    by_relevance = sorted(alone.candidates, key=lambda each: each.hit.relevance or 0)
    best = sorted({each.passage.document_id: each.hit.relevance or 0 for each in by_relevance}.values())[-2:]
    is_tied = len(best) > 1 and best[1] - best[0] < _TIED and _UNRELATED < best[0] < _ANSWERED_ALONE
    return is_tied and len(query_terms(question)) <= _FEW_TERMS


def _subject(passage: Passage) -> str:
    """The passage's heading and not the earlier question, which would be answered again."""
    chunk, first = passage.chunk, passage.chunk.spans[0]
    headings = [chunk.text[first.start : first.end]] if first.kind is Kind.HEADING else chunk.headings[-1:]
    return ": ".join(dict.fromkeys(filter(None, [passage.title, *headings])))[:200] or path_words(passage.source)


def _conversation(history: Sequence[Turn], last: str) -> dict[str, str]:
    """Only the latest answer is shown, and only its start: reading is what a question costs."""
    lines = [f"Earlier question {number}: {turn.whole_question[:200]}" for number, turn in enumerate(history, 1)]
    answer = [f"Its answer: {' '.join(history[-1].answer.split())[:200]}"] if history[-1].answer else []
    return {"role": "user", "content": "\n".join([*lines, *answer, f"New question: {last}"])}
