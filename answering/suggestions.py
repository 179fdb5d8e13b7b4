"""Questions to begin with. Each is one that the collection is sure to answer."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice, pairwise

from answering.scope import SearchScope
from answering.wholes.naming import versions_of
from core.documents import Kind
from core.storage.documents import Document
from core.text.paths import stamp_of

_LOOKED_AT = 30  # documents
_LARGEST = 200_000  # characters, of a document that is looked into
_WORDS = range(5, 15)  # of a heading that can stand alone as a question


def suggestions(scope: SearchScope, count: int = 3) -> list[str]:
    return list(islice(_best_first(scope), count)) if scope.documents else []


def _best_first(scope: SearchScope) -> Iterator[str]:
    names = Counter(each.source.rpartition("/")[2] for each in scope.documents)

    def named(document: Document) -> str:
        name = document.source.rpartition("/")[2]
        return name if names[name] == 1 else document.source

    files = sorted((each for each in scope.documents if each.file_type), key=lambda each: -each.characters)
    readable = [each for each in files if each.characters < _LARGEST][:_LOOKED_AT]
    yield from islice((question for each in readable for question in _own_questions(scope, each)), 1)
    for document in islice((each for each in files if stamp_of(each.source)), _LOOKED_AT):
        if (series := versions_of(scope, document.source))[1:] and not series[-1][0].day:
            yield f"What changed between {named(series[-2][1])} and {named(series[-1][1])}?"
            break
    yield from (f"Summarise {named(each)}" for each in (readable or files)[:1])
    yield "What documents do you have?"
    yield from (f"How long is the document {named(each)}?" for each in files[:1])


def _own_questions(scope: SearchScope, document: Document) -> Iterator[str]:
    for block, following in pairwise(scope.blocks(document.id)):
        is_answered = block.kind is Kind.HEADING and following.kind is Kind.PARAGRAPH
        if is_answered and block.text.endswith("?") and len(block.text.split()) in _WORDS:
            yield block.text
