"""What a question asks for, told from its English wording. Any other question counts as one for a fact."""

from enum import Enum, auto

import regex

from core.text.analyzer import is_identifier, query_terms

_I = regex.IGNORECASE
_START = r"(?:^|[.,:;!?]\s+)"
_SUMMARY = regex.compile(
    r"^\W*(?:please |(?:can|could) you (?:please )?)?(?:summari[sz]e|sum up|tl;?dr|(?:give|write) (?:me )?an? "
    r"(?:\w+ )?(?:summary|overview)|summary of"
    r"|what(?: is|'s) (?:(?:this|that|the) (?:file|document|pdf)|\S+\.\w{2,4}) about)",
    _I,
)
_STEPS = regex.compile(
    r"\bhow (?:to|(?:do|can|should|would|could) (?:I|we|you|one))\b|\b(?:steps|procedure|instructions) (?:to|for)\b"
    r"|\bwhat (?:should|do) (?:I|we) do\b",
    _I,
)
_YES_NO = regex.compile(
    rf"{_START}(?:is|are|was|were|do|does|did|can|could|should|will|would|has|have|must|may)(?:n['’]?t)? [^.,]*$", _I
)
_ASKS = regex.compile(r"\b(?:wh(?:at|o|om|ose|en|ere|ich|y)|how|name)\b|[?？]", _I)
_PERSONAL = regex.compile(r"(?<!\p{Lu}\w+ )\bI\b|(?i:\b(?:my|me|we|our|you|your|what happens)\b)")
_WHOLE = regex.compile(
    r"\b(?:how many|total|sum|average|mean|count|number of|altogether|in all|there are|highest|lowest|largest"
    r"|smallest|cheapest|most|fewest|least|list all)\b",
    _I,
)
_TABLE = regex.compile(
    r"\b(?:table|(?:spread|work)?sheet|file|csv|tsv|xlsx?|ods|how many|(?:what|which) (?:are the )?columns)\b", _I
)
_SEVERAL_PARTS = regex.compile(
    r"\b(?:compar\w+|differ\w*|versus|vs|both|than|same|between)\b|\bwhich\b.* or "
    r"|\b(?:wh\w+|how)\b.*\b(?:the|an?) (?:\w+ ){1,3}(?:that|which|who|whose|where)\b|\bof the \w+ of\b|\?.+\?",
    _I,
)


class Wants(Enum):
    FACT = auto()
    STEPS = auto()
    YES_OR_NO = auto()
    ENTRY = auto()  # a bare code or name, to be looked up
    TOPIC = auto()  # a statement or a few keywords
    SUMMARY = auto()


def wants(question: str) -> Wants:
    if _SUMMARY.match(question):
        return Wants.SUMMARY
    if _STEPS.search(question):
        return Wants.STEPS
    if _YES_NO.search(question):
        return Wants.YES_OR_NO
    plain_words = [word for word in question.split() if not is_identifier(word)]
    looked_up = set(query_terms("error code what does mean is fault version"))
    if identifiers(question) and looked_up.union(["what", "is", "doe"]).issuperset(query_terms(" ".join(plain_words))):
        return Wants.ENTRY
    return Wants.FACT if _ASKS.search(question) else Wants.TOPIC


def identifiers(question: str) -> list[str]:
    words = (regex.sub(r"['’]s$", "", word.strip("?!.,;:()\"'`")) for word in question.split())
    return [word for word in words if is_identifier(word)]


def is_personal(question: str) -> bool:
    """Someone's own case, or a what-if: nothing like a quiz question."""
    return bool(_PERSONAL.search(question))


def speaks_of_a_whole(text: str) -> bool:
    """A count, a total or an extreme, which a part of a table cannot give."""
    return bool(_WHOLE.search(text))


def may_mean_a_table(question: str) -> bool:
    return bool(_TABLE.search(question))


def has_several_parts(question: str) -> bool:
    """A comparison or a chain, which one search may not cover."""
    return bool(_SEVERAL_PARTS.search(question))
