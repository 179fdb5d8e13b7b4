"""Finds the documents that a question means: by file name, title, date or subject."""

from collections.abc import Sequence
from pathlib import PurePosixPath

import regex

from answering import references, versions
from answering.gather import gather
from answering.plan import Turn
from answering.routes import Route
from answering.scope import SearchScope
from core.storage.documents import Document
from core.text.analyzer import telling_stems
from core.text.paths import Stamp, path_words, stamp_of, stamps_in, without_stamps

_STRAY_WORDS = 1
_NAMED_SHARE = 0.66  # of the subject's words, which a document's path and title must hold


def subject_of(question: str, route: Route) -> set[str]:
    """The terms of the question that are not those of asking, or of a date."""
    return _terms(without_stamps(question)) - route.terms


def by_file_name(scope: SearchScope, question: str) -> list[Document]:
    sources, _ = references.named_files(scope, question)
    return [document for document in scope.documents if document.source in sources]


def document_meant(scope: SearchScope, question: str, route: Route, history: Sequence[Turn]) -> Document | None:
    """The one that is named, or else the only one, or the one that was last cited."""
    if named := by_file_name(scope, question):
        rest = subject_of(references.named_files(scope, question)[1], route)
        own = _terms(f"{path_words(named[0].source)} {named[0].source} {named[0].title}")
        return named[0] if len(rest - own) <= _STRAY_WORDS else None  # with more, it asks for something in the file
    subject, stamps = subject_of(question, route), stamps_in(question)
    dated = [each for each in scope.documents if all(_has_stamp(each, stamp) for stamp in stamps)]
    if subject or stamps:
        return by_title(dated, question, subject) or _by_opening(scope, dated, question, subject)
    cited = (each for turn in reversed(history) for each in scope.documents if each.source in turn.sources[:1])
    return scope.documents[0] if len(scope.documents) == 1 else next(cited, None)


def by_title(documents: Sequence[Document], question: str, subject: set[str]) -> Document | None:
    """The one whose own name the words fit best. Of its versions, the newest."""
    asked = _terms(without_stamps(question))

    def fit(document: Document) -> tuple[int, float, int, Stamp]:
        names = [_terms(without_stamps(name)) for name in (PurePosixPath(document.source).stem, document.title)]
        known = _terms(path_words(document.source)).union(*names)
        own_share = max(len(asked & name) / max(len(name), 1) for name in names)
        return len(subject & known), own_share, len(asked & known), stamp_of(document.source) or Stamp()

    best = max(documents, key=fit, default=None)
    held, own_share, *_ = fit(best) if best else (-1, 0)
    return best if held >= _NAMED_SHARE * len(subject) and (own_share or not subject) else None


def _by_opening(scope: SearchScope, documents: list[Document], question: str, subject: set[str]) -> Document | None:
    """A document is about what its opening speaks of. A subject further down is one for the passages."""
    if not documents or not subject:
        return None
    by_id = {document.id: document for document in documents}
    found = gather(scope.only([each.source for each in documents]), question).candidates[:3]
    for document_id in dict.fromkeys(each.passage.document_id for each in found):
        opening = scope.passages(document_id)[0].chunk.model_text[:600]
        if subject <= _terms(opening):
            return by_id.get(document_id)
    return None


def versions_of(scope: SearchScope, source: str) -> list[tuple[Stamp, Document]]:
    """The document's versions, oldest first."""
    stamps = next(iter(versions.series(scope.documents, [source])), {})
    return sorted(
        ((stamps[each.source], each) for each in scope.documents if each.source in stamps), key=lambda p: p[0]
    )


def _has_stamp(document: Document, stamp: Stamp) -> bool:
    return any(stamp.covers(own) for own in [stamp_of(document.source), *stamps_in(document.title)] if own)


def _terms(text: str) -> set[str]:
    return telling_stems(regex.findall(r"[\p{L}\p{M}\d]+", text))
