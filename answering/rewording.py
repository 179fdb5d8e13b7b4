"""A second search, in a language model's words, where the first passages did not answer."""

import regex

from answering.gather import Candidate, gather, in_turn
from answering.scope import SearchScope
from answering.write import AnswerWriter, Attempt
from core.text.language import NAMES
from core.text.words import squeeze
from retrieval.results import Hit

_REWORD = (
    "The answer may be in another document. Rewrite the question in {} with other words: the formal terms that "
    "such a document would use. Reply with the question alone."
)
_MOST_LANGUAGES = 3
_LABEL = regex.compile(r"^\W*(?:(?:question|search|query)\s*:)?\W*", regex.IGNORECASE)


def search_again(writer: AnswerWriter, attempt: Attempt, read: list[Hit]) -> tuple[list[str], list[Candidate]]:
    """The further queries, and the passages to read next. All that a model can cause is more searches."""
    scope = attempt.candidates[0].scope  # narrowed to any file that the question names
    known = {hit.passage.id for hit in read}
    found = {attempt.question: attempt.evidence.candidates}
    for language, sources in _languages(scope, attempt).items():
        advice = writer.advise(attempt, _REWORD.format(NAMES.get(language, language)))
        query = _LABEL.sub("", advice.partition("\n")[0]).strip(' "“”*')[:300]
        if query and squeeze(query) not in map(squeeze, found):
            found[query] = gather(scope.only(sources) if sources else scope, query).candidates
    unread = [[each for each in ranking if each.passage.id not in known] for ranking in found.values()]
    return list(found)[1:], in_turn([*unread[1:], unread[0]])


def _languages(scope: SearchScope, attempt: Attempt) -> dict[str, list[str]]:
    """That of the best passage, and those others of which the search has brought something, with their documents."""
    main, *others = dict.fromkeys(each.passage.language for each in attempt.evidence.candidates)
    return {main: []} | {
        language: [each.source for each in scope.documents if each.language == language]
        for language in others[: _MOST_LANGUAGES - 1]
    }
