"""How plain text shows the type that carries meaning: struck out, raised, ticked, quoted or linked."""

import re

from core.documents import QUOTED_START
from core.redaction import public_address

STRUCK_START, STRUCK_END = "[struck out: ", "]"
# What a terminal takes for colours, movements, titles and links.
TERMINAL_CODE = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\([B0]|[78=>])"
COMMENTS_LEFT_OUT = "Its comments were left out."

_LONGEST_ADDRESS = 300  # characters; longer ones are made for tracking, and would fill a chunk
_DOCUMENT = re.compile(r"[^:]*\.(?:csv|docx?|od[pst]|pdf|pptx?|rtf|xls[mx]?|zip)", re.I)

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


def quoted(text: str) -> str:
    """Each line has the mark, since any of them may be cited alone."""
    lines = (line if line.startswith(QUOTED_START) else f"{QUOTED_START}{line}]" for line in text.split("\n") if line)
    return "\n".join(lines)


def is_too_small(points: float) -> bool:
    """Whether type of this size is there not to be seen."""
    return points < 2


def link_address(target: str, text: str) -> str:
    """Where a link leads, unless its text says that, or it only leads to another page of the same work."""
    target, _, fragment = target.strip().partition("#")
    if target.lower().startswith(("mailto:", "tel:")):
        address = target.partition(":")[2].partition("?")[0]
    elif re.match("(?:https?|ftp)://", target, re.I) or _DOCUMENT.fullmatch(target):
        address = public_address(target) + (f"#{fragment}" if fragment and "=" not in fragment else "")
    else:
        return ""
    bare = re.sub(r"^\w+://(?:www\.)?|\W", "", address.partition("#")[0]).lower()
    is_said = bare in re.sub(r"\W", "", text).lower()
    return "" if is_said or not any(map(str.isalnum, text)) or len(address) > _LONGEST_ADDRESS else address


def linked(text: str, target: str) -> str:
    address, words = link_address(target, text), text.rstrip()
    return f"{words} ({address}){text[len(words) :]}" if address else text
