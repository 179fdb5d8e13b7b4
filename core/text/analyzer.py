"""Text to the terms that keyword search matches.

Stored sparse vectors depend on these rules: raise VERSION with any change that alters a term, and have a migration
rebuild the indexes.
"""

import threading
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

import regex
import Stemmer
from anyascii import anyascii

from core.text.language import ENGLISH

VERSION = 2

_UNSPACED = r"\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD_CHARACTER = r"[\p{L}\p{M}\p{N}]"
_SPACED = rf"[{_WORD_CHARACTER}--[{_UNSPACED}]]+"
_TOKEN = regex.compile(
    rf"(?P<unspaced>[{_WORD_CHARACTER}&&[{_UNSPACED}]]+)"
    rf"|{_SPACED}(?:(?:[-.]|_+|(?<=\d)[:/](?=\d)|(?<=\d),(?=\d{{3}}(?!\d))){_SPACED})*"
    rf"(?:(?<=\p{{L}})(?:\+\+|#)(?!{_WORD_CHARACTER}(?<!\+\+\d)))?",
    regex.V1,
)
_PIECE = regex.compile(r"[^-._:/]+")
_PART = regex.compile(
    r"\p{N}+|\p{Lu}{2,}s(?!\p{Ll})|\p{Lu}+(?=\p{Lu}\p{Ll})|\p{Lu}*[\p{L}\p{M}--\p{Lu}]+|\p{Lu}+", regex.V1
)
_DOTTED_NUMBER = regex.compile(r"\d+(?:\.\d+)+")
_JOINER = regex.compile(r"(?<!\d)[-_]+|[-_]+(?!\d)")
_ACCENT = regex.compile(r"(?<=[\p{Latin}\p{Greek}\p{Arabic}\p{Hebrew}]\p{Mn}*)\p{Mn}")
_MARKED_LATIN = regex.compile(r"[\p{Latin}--\p{ASCII}]", regex.V1)
_INVISIBLE = regex.compile("[\u00ad\u200b-\u200d\u2060\ufeff]")
_HYPHEN = regex.compile("[\u2010-\u2012]")
_IDENTIFIER = regex.compile(r"[A-Za-z]-?\d|\d\.\d+\.\d|\w_\w|[a-z][A-Z]|\w\+\+|^\W?--?[a-z]|\b0x")
_HAN = regex.compile(r"\p{Han}")

_STOP_WORDS = frozenset(
    """a about all also am an and any are as at be been being but by can could d did do does for from had has
    have he her him his how i if in into is it its ll m may me might must my no not of on or our re s shall
    she should so some such t than that the their them then there these they this those to us ve was we were
    what when where which who whom whose why will with would you your""".split()  # noqa: SIM905
)
_LONGEST_REMEMBERED = 40  # characters
_stemming = threading.Lock()  # a Stemmer keeps state between calls


def document_terms(text: str, language: str = ENGLISH) -> list[str]:
    terms: list[str] = []
    for run in _normalise(text).split():  # no token holds white space, and most runs have been seen before
        terms += (_remembered_terms if len(run) <= _LONGEST_REMEMBERED else _run_terms)(run, language)
    return terms


def query_terms(text: str, languages: Sequence[str] = (ENGLISH,)) -> list[str]:
    """The terms as each of these languages would index them.

    Stop words are indexed and dropped only here, so "to be or not to be" and "WHO" can be found.
    """

    def unless_stop_word(token: regex.Match[str]) -> str:
        acronym = len(token[0]) > 1 and token[0].isupper() and not text.isupper()
        return "" if token[0].lower() in _STOP_WORDS and not acronym else token[0]

    telling = _TOKEN.sub(unless_stop_word, _normalise(text)) if ENGLISH in languages else text
    terms: Counter[str] = Counter()
    for language in languages:
        terms |= Counter(document_terms(telling, language) or document_terms(text, language))
    return list(terms.elements())


def telling_stems(words: Iterable[str]) -> set[str]:
    """One stem for each of the words that is no stop word."""
    return {term for word in words if not is_stop_word(word) for term in document_terms(word)[:1]}


def is_stop_word(word: str) -> bool:
    return word.lower().strip(".,;:?!") in _STOP_WORDS


def is_identifier(word: str) -> bool:
    """A code, version, flag or name from a program: what has to match to the letter."""
    return bool(_IDENTIFIER.search(word))


def plain_latin(text: str) -> str:
    """The text as typed on an English keyboard. Unicode does not take ł, ø or đ apart into a letter and an accent."""
    return _MARKED_LATIN.sub(lambda letter: anyascii(letter[0]), text)


def _normalise(text: str) -> str:
    if text.isascii():
        return text
    return _HYPHEN.sub("-", _INVISIBLE.sub("", unicodedata.normalize("NFKC", text.replace("™", " "))))


def _run_terms(run: str, language: str) -> list[str]:
    terms: list[str] = []
    for token in _TOKEN.finditer(run):
        terms += _pairs(token[0]) if token["unspaced"] else _word_terms(token[0], language)
    return terms


_remembered_terms = lru_cache(maxsize=100_000)(_run_terms)


def _pairs(run: str) -> list[str]:
    """Character pairs stand in for words. A Han character is often a word by itself."""
    pairs = [run[at : at + 2] for at in range(len(run) - 1)]
    return pairs + _HAN.findall(run) if pairs else [run]


@lru_cache(maxsize=50_000)
def _word_terms(token: str, language: str) -> tuple[str, ...]:
    """A word gives its stem. An identifier gives itself and its parts: X-500 and X500 both give x500, 500."""
    token = token.replace(",", "")
    pieces = _PIECE.findall(token) + _DOTTED_NUMBER.findall(token) + _PART.findall(token)
    forms = [_JOINER.sub("", token), *(piece for piece in pieces if len(piece) > 1 or piece.isdigit())]
    return tuple(
        dict.fromkeys([form if form.isascii() and form.isdigit() else _stem(form, language) for form in forms])
    )


def _fold(word: str) -> str:
    if word.isascii():
        return word.lower()
    bare = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFD", word.casefold())))
    return plain_latin(bare).lower()


@lru_cache(maxsize=50_000)
def _stem(word: str, language: str) -> str:
    stemmer, word = _stemmer(language), _fold(word)
    if stemmer is None or not word.isalpha():
        return word
    with _stemming:
        return str(stemmer.stemWord(word))


@lru_cache
def _stemmer(language: str) -> Stemmer.Stemmer | None:
    try:
        return Stemmer.Stemmer(language)
    except KeyError:  # Snowball has none for this language
        return None
