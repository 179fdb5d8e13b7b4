"""Finds where sentences begin and end."""

import regex

_CLOSERS = r"""["'”’»)\]」』）]*"""
_ABBREVIATION = (
    # A capital alone is an initial, but after a number it is a unit.
    r"\b(?:(?<!\d ?°?)\p{Lu}|Mrs?|Ms|Dr|Prof|St|Mt|Jr|Sr|vs?|cf|ca?|approx|al|Inc|Ltd|Co|Corp|[Ff]igs?|e\.g|i\.e"
    r"|bzw|Nr|z\. ?B)"
)
_BOUNDARY = regex.compile(
    r"\n"
    rf"|[。！？।؟]+{_CLOSERS}"
    rf"|(?:[!?]+|\.+(?<!{_ABBREVIATION}\.|^\s*\d{{1,3}}\.)(?!(?<=\bNo\.) \d)){_CLOSERS}(?=\s+[^\s\p{{Ll}}])"
    r"|(?<= )\.(?= )",
    regex.MULTILINE,
)


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Offsets of each sentence, without the white space around it. A line break ends a sentence."""
    spans = []
    start = 0
    for end in [*(boundary.end() for boundary in _BOUNDARY.finditer(text)), len(text)]:
        if text[start:end].strip():
            spans.append(trim(text, start, end))
        start = end
    return spans


def trim(text: str, start: int, end: int) -> tuple[int, int]:
    piece = text[start:end]
    return end - len(piece.lstrip()), start + len(piece.rstrip())
