"""Finds words in text that was laid out or marked up differently."""

import unicodedata


def squeeze(text: str) -> str:
    """Only the letters and digits, in lower case."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))
