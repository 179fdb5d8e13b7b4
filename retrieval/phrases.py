"""Words in quotation marks, which a passage should hold side by side and in that order."""

import regex

from core.text.analyzer import document_terms

_QUOTED = regex.compile(r'["“„«]\s*([^"“”„«»]{2,200}?)\s*["”“»]')
_WORD = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|[\p{L}\p{M}\p{N}]+?(?=\b|[\p{Han}\p{Hiragana}\p{Katakana}_])"
)


def phrases_in(query: str) -> list[str]:
    """A mark after a digit is one for inches, and opens no phrase."""
    found = _QUOTED.findall(regex.sub(r'^([^"]*?\d)"', r"\1", query))
    return [phrase for phrase in found if len(document_terms(phrase)) > 1]


def holds_phrases(text: str, phrases: list[str], language: str) -> bool:
    """Letter case, accents, endings and punctuation may differ, as in any keyword search."""

    def spelled(words: str) -> str:
        return f" {' '.join(term for word in _WORD.findall(words) for term in document_terms(word, language)[:1])} "

    whole = spelled(text)
    return all(spelled(phrase) in whole for phrase in phrases)
