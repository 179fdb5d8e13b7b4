"""Reads an LLM's reply into sentences and their marks.

The whole reply so far is read anew after each piece, so the result cannot depend on how it was split.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any

import regex

from answering.prompt import NO_ANSWER
from answering.units import word_count
from core.text.sentences import sentence_spans

_THOUGHT = r"(?:think|thinking|thought|reasoning)"
_THOUGHT_BLOCK = regex.compile(rf"<{_THOUGHT}>.*?(?:</{_THOUGHT}>|\Z)", regex.DOTALL | regex.IGNORECASE)
_THOUGHT_END = regex.compile(rf".*</{_THOUGHT}>", regex.DOTALL | regex.IGNORECASE)
_HALF_WRITTEN = regex.compile(r"(?:</?\w*|[\[【［][^\]】］\n]{0,20})\Z")

_NUMBERS = r"\d{1,4}(?:\s*[,，、;–-]\s*\d{1,4})*"
_MARK = rf"[\[【［]\s*(?:\^|(?i:passages?|sources?)\s*)?(?P<numbers>{_NUMBERS})(?:†[^\]】\n]*)?\s*[\]】］]"
_MARKS = regex.compile(rf"[ \t]*{_MARK}(?:[ \t]*,?[ \t]*{_MARK})*")
# Without backticks, only its shape tells an index from a mark: a[1], x_y[0], f(x)[2], argv[1] = ...
_INDEXED = regex.compile(r"(?:\b[A-Za-z]|_\w*|[a-z]\.[a-z]+|\w\([^()\s]*\)|\b(?:argv|args|arr|array))\Z")
_CODE = regex.compile(r"`[^`\n]+`")
_FENCE = regex.compile(r"^[ \t]*(```|~~~).*?(?:\n[ \t]*\1[ \t]*(?=\n|\Z|[\[【［])|\Z)", regex.DOTALL | regex.MULTILINE)
_LIST_MARKER = regex.compile(r"[ \t]*(?:[-*•+]|\d{1,3}[.)])[ \t]+")
_NO_CLAIM = regex.compile(
    r"(?i:sure|certainly|of course)\W*|(?i:I hope (?:this|that) helps|(?:please )?let me know if).*|[^\p{L}\p{N}]*",
    regex.DOTALL,
)
_LABEL = regex.compile(r"#{1,6} .*|\*\*[^*.]+\*\*:?|.*[:：]\**", regex.DOTALL)
_POINTS_AHEAD = regex.compile(r"\b(?:follow(?:s|ing)?|here|these|below|steps)\b", regex.IGNORECASE)
_SHORTEST_CLAIM = 4  # words of a heading or a lead-in
TABLE_RULE = regex.compile(r"\s*\|?(?:\s*:?-+:?\s*\|)+(?:\s*:?-+:?\s*)?")
_REFUSAL = regex.compile(
    rf"\W*{NO_ANSWER}\W*$|^\W*(?:(?:sorry|unfortunately|however|therefore|note(?: that)?)[,:]? )?(?:based on [^,]+, )?"
    r"(?:I(?: do not|\sdon['’]t| cannot| can['’]t|(?: am|['’]m) (?:unable|not able) to) "
    r"(?:know|find|answer|tell|provide)"
    r"|unable to answer|there is no (?:\w+ )?(?:information|mention)"
    r"(?: (?:about|on|in|of|regarding|provided|given)|\W*$)"
    r"|(?:the|these|those) (?:\w+ )?(?:passages?|documents?|context|sources?|text)(?: provided| given)? "
    r"(?:do|does)(?: not|n['’]t) (?:\w+ly )?"
    # "The source does not contain lead" says something of the world.
    r"(?:say|mention|answer|specify|(?:contain|provide|cover|hold|include) (?:\w+ ){0,3}"
    r"(?:information|answer|details?|mention|instructions|question|this|that)\b))",
    regex.IGNORECASE,
)


@dataclass(frozen=True)
class Statement:
    text: str
    marks: tuple[int, ...] = ()
    gap: str = " "
    is_claim: bool = True
    columns: tuple[str, ...] = ()  # of the table that it is a row of

    @property
    def claim(self) -> str:
        """What it says, without the markup of a heading or a table."""
        if not self.columns:
            return self.text.lstrip("# ")
        pairs = zip_longest(self.columns, cells_of(self.text), fillvalue="")
        return "; ".join(f"{name}: {cell}".removeprefix(": ") for name, cell in pairs if cell) + "."

    @property
    def is_refusal(self) -> bool:
        return bool(_REFUSAL.match(self.text))


def without_reasoning(reply: str) -> str:
    """A server's template may have opened the block, and then only its end is in the reply."""
    return _THOUGHT_END.sub("", _THOUGHT_BLOCK.sub("", reply), count=1).strip()


def read_reply(reply: str) -> list[Statement]:
    text = without_reasoning(reply)
    statements: list[Statement] = []
    at = 0
    for fence in [*_FENCE.finditer(text), None]:
        _read_prose(text[at : fence.start() if fence else len(text)], statements)
        if fence:
            statements.append(Statement(fence[0], gap="\n", is_claim=False))
            at = fence.end()
    return statements


def read_so_far(reply: str) -> tuple[list[Statement], str, bool]:
    """The statements that no further piece can change, the text after them, and whether reasoning is over."""
    *whole, last = read_reply(_HALF_WRITTEN.sub("", reply)) or [Statement("")]
    if whole and (len(last.text) < len("Passage") or not last.is_claim):  # it may still become a mark
        *whole, before = whole
        last = replace(before, text=before.text + last.gap + last.text)
    # Reasoning without an opening tag looks like any text, but it does not begin with a cited claim.
    settled = bool(_THOUGHT_END.match(reply) or (whole and whole[0].marks))
    return whole, "" if NO_ANSWER.startswith(last.text) else last.gap + last.text, settled


def _read_prose(text: str, statements: list[Statement]) -> None:
    gap, lines = "", text.split("\n")
    columns: tuple[str, ...] = ()
    for line, following in zip_longest(lines, lines[1:], fillvalue=""):
        if "|" in line and (columns or line.lstrip().startswith("|") or TABLE_RULE.fullmatch(following)):
            row, marks = _take_marks(line.strip())
            is_claim = bool(columns) and not TABLE_RULE.fullmatch(line) and any(cells_of(row))
            statements.append(Statement(row, tuple(number for _, number in marks), gap[:2], is_claim, columns))
            gap, columns = "\n", columns or cells_of(row)
            continue
        columns = ()
        marker = _LIST_MARKER.match(line)
        plain, marks = _take_marks(line[marker.end() :] if marker else line)
        spans = sentence_spans(plain)
        if marks and not spans and statements:  # marks on a line of their own
            earlier = statements[-1].marks
            statements[-1] = replace(statements[-1], marks=(*earlier, *(number for _, number in marks)))
        for at, (start, end) in enumerate(spans):
            after = spans[at - 1][1] if at else -1
            until = end if at + 1 < len(spans) else len(plain)
            own = tuple(number for offset, number in marks if after < offset <= until)
            before = plain[after:start] if at else gap[:2] + (marker[0] if marker else "")
            sentence = plain[start:end]
            statements.append(Statement(sentence, own, before, _is_claim(sentence)))
            gap = ""
        gap += "\n"


def _is_claim(sentence: str) -> bool:
    """A heading or a lead-in is one too, unless it only names or announces what follows."""
    if _LABEL.fullmatch(sentence) and not regex.search(
        r"\d", regex.sub(r"(?i)(?:passage|step|option)s? \d", "", sentence)
    ):
        return word_count(sentence.lstrip("# ")) >= _SHORTEST_CLAIM and not _POINTS_AHEAD.search(sentence)
    return not _NO_CLAIM.fullmatch(sentence)


def cells_of(row: str) -> tuple[str, ...]:
    return tuple(cell.strip() for cell in row.strip().removeprefix("|").removesuffix("|").split("|"))


def _take_marks(line: str) -> tuple[str, list[tuple[int, int]]]:
    """The line without its marks, and each marked number with the offset where it stood."""
    code = [found.span() for found in _CODE.finditer(line)]
    plain, marks, at = "", [], 0
    for found in _MARKS.finditer(line):
        in_code = any(start <= found.start() < end for start, end in code)
        is_index = found[0].startswith("[") and (
            _INDEXED.search(line, endpos=found.start()) or line[found.end() :].lstrip().startswith("=")
        )
        if not in_code and not is_index:
            plain += line[at : found.start()]
            marks += [(len(plain), number) for numbers in found.captures("numbers") for number in _expand(numbers)]
            at = found.end()
    return plain + line[at:], marks


def _expand(numbers: str) -> Iterator[int]:
    for first, last in regex.findall(r"(\d+)(?:\s*[–-]\s*(\d+))?", numbers):
        yield from range(int(first), int(last or first) + 1)


def json_object(reply: str) -> dict[str, Any]:
    """Reasoning, a code fence and words around it are passed over. Raises ValueError where there is none."""
    text = without_reasoning(reply)
    found: dict[str, Any] = json.JSONDecoder(strict=False).raw_decode(text, text.index("{"))[0]
    return found
