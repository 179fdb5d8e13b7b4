"""The exact things that a question names: files, codes and clause numbers."""

from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

import regex

from answering.scope import SearchScope
from core.text.analyzer import document_terms, is_identifier, plain_latin, query_terms

_MAY_NAME_A_FILE = regex.compile(r"\w\.[A-Za-z]\w{0,7}\b")
_LABEL = r"(?:\b(?:clause|section|article|paragraph|rule|item|step|sec\.|art\.)|§)\s*"
_CLAUSE = regex.compile(rf"{_LABEL}(\d+(?:\.\d+)*[a-z]?)\b", regex.IGNORECASE)
_NAME = regex.compile(r"\b\p{Lu}\w+")
_FEW_TERMS = 1  # beside a clause's number, as in "What does clause 2.2 say?"


def named_files(scope: SearchScope, question: str) -> tuple[list[str], str]:
    """Their sources, and the question without their names. Of files with one name, the closest path wins."""
    if not _MAY_NAME_A_FILE.search(question):
        return [], question
    mentions: dict[str, list[str]] = {}
    for document in scope.documents:
        parts = PurePosixPath(document.source).parts
        if document.file_type and "." in parts[-1] and parts[-1].casefold() in question.casefold():
            endings = ("/".join(parts[at:]) for at in range(len(parts)))
            if named := next((ending for ending in endings if _mention(ending).search(question)), None):
                mentions.setdefault(named, []).append(document.source)
    sources, rest = [], question
    for name in sorted(mentions, key=len, reverse=True):
        rest, found = _mention(name).subn("", rest)
        sources += mentions[name] if found else []
    return sources, " ".join(rest.split()) if any(map(str.isalnum, rest)) else question


def codes_in(text: str) -> list[str]:
    words = (regex.sub(r"['’]s$", "", word.strip("?!.,;:()\"'`")) for word in text.split())
    return [word for word in words if is_identifier(word)]


def entry_opening(question: str) -> regex.Pattern[str] | None:
    """How the block begins that the question looks up: a clause by its number, or a code that is asked for alone."""
    if clause := _CLAUSE.search(question):
        return regex.compile(
            rf"^(?:{_LABEL})?{regex.escape(clause[1])}(?![\w]|\.\d)", regex.IGNORECASE | regex.MULTILINE
        )
    if is_lookup(question):
        code = regex.escape(codes_in(question)[0])
        return regex.compile(rf"^(?:\S+ ){{0,2}}{code}(?!\w|\.\d)", regex.IGNORECASE | regex.MULTILINE)
    return None


def is_lookup(question: str) -> bool:
    """It asks for an entry and nothing more, so finding that entry answers it."""
    if _CLAUSE.search(question):
        return len(query_terms(_CLAUSE.sub("", question))) <= _FEW_TERMS
    return len(question.split()) == 1 and bool(codes_in(question))


def is_about_a_sibling(question: str, text: str) -> bool:
    """The question names E999 and the text only E104. Models hardly see the difference, but people do."""
    asked = {term for code in codes_in(question) for term in document_terms(code)[:1] if any(map(str.isdigit, term))}
    held = set(document_terms(text)) if asked else set()
    return bool(_shapes(asked) & _shapes(held) - _shapes(asked & held))


def with_accented_names(question: str, texts: Sequence[str]) -> list[bool]:
    """Which texts hold a name that the question has without its accents; all, if there is none.

    A small model takes Lodz for Lodi sooner than for Łódź, so it is not shown both.
    """
    names = [set(_NAME.findall(text)) for text in texts]
    accented = {plain_latin(name) for own in names for name in own if plain_latin(name) != name}
    asked = accented.intersection(_NAME.findall(question, pos=1))
    return [not asked or not asked.isdisjoint(map(plain_latin, own)) for own in names]


def _shapes(terms: Iterable[str]) -> set[str]:
    return {regex.sub(r"\d", "0", term) for term in terms}


def _mention(name: str) -> regex.Pattern[str]:
    return regex.compile(rf"(?<![\w-]){regex.escape(name)}(?!\w)", regex.IGNORECASE)
