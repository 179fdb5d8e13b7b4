"""How plain text shows the type that carries meaning: struck out, raised, or ticked."""

import re

STRUCK_START, STRUCK_END = "[struck out: ", "]"

_EXPONENT = re.compile(r"[-−–+]?\s?(?:\(?\d|[kmnxy]$)")
_SUPERSCRIPTS = str.maketrans("0123456789+-−–", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻")


def struck(text: str) -> str:
    words = text.strip()
    return text.replace(words, STRUCK_START + words + STRUCK_END, 1) if words else text


def raised(text: str, before: str) -> str:
    """Joined to what stands before it, ten to the sixth would read 106. The ending of "1st" needs no mark."""
    if before[-1:].isdigit() and _EXPONENT.match(text):
        return f"^{text}"
    if before[-1:].strip() and re.fullmatch(r"[-−–+]?\d+\s*", text):
        return text.translate(_SUPERSCRIPTS)
    return text


def check_box(is_ticked: bool) -> str:
    return "☒" if is_ticked else "☐"
