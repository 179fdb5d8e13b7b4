"""An HTML tree to blocks, for web pages, Word documents, books and mail."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace

from lxml import etree

from core.documents import Block, Kind, Place
from ingestion.readers.html_struck import struck_elements
from ingestion.readers.html_tables import OpenTable, whole_number
from ingestion.readers.html_tree import Element, text_of
from ingestion.readers.lines import unwrap
from ingestion.readers.marks import STRUCK_END, STRUCK_START, check_box, link_address, raised
from ingestion.readers.numerals import numeral

_HEADING_LEVELS = {f"h{level}": level for level in range(1, 7)}
_BLOCK_TAG = re.compile(
    "address|article|aside|blockquote|body|caption|center|dd|details|dialog|div|dl|dt|fieldset|figcaption|figure"
    "|footer|form|h[1-6]|header|hgroup|hr|legend|li|main|menu|nav|ol|p|pre|section|summary|table|td|th|tr|ul"
)
_SPACED = {"button", "label", "option", "select", "text", "textarea"}
_BREAK = "\0"  # free for this use, because parsing removes every NUL
_LAST_COUNTED_LINE = 65535  # libxml2 gives this number to every later line


def walk(root: Element, skipped: Collection[Element], *, with_lines: bool = False) -> list[Block]:
    """The blocks of all but the `skipped` elements. No recursion: real pages nest deeper than Python does."""
    walker = _Walker(with_lines, struck_elements(root))
    skipping: Element | None = None
    for event, element in etree.iterwalk(root, events=("start", "end", "comment", "pi")):
        if event == "start":
            walker.line = max(walker.line, element.sourceline or 0)
            if skipping is None and element in skipped:
                skipping = element
            if skipping is None:
                walker.open(element)
            walker.add(element.text, is_shown=skipping is None)
            continue
        if event != "end":
            walker.add(element.text, is_shown=False)
        elif skipping is None:
            walker.close(element)
        elif skipping is element:
            skipping = None
        walker.add(element.tail, is_shown=skipping is None)
    walker.flush()
    return walker.blocks


def leading_heading(blocks: list[Block]) -> str:
    return blocks[0].text if blocks and blocks[0].level == 1 else ""


@dataclass
class _List:
    style: str  # of its numerals, "-" for bullets, or "none" where the items' text holds their markers
    number: int = 1
    step: int = 1

    def marker(self, item: Element) -> str:
        number = whole_number(item, "value", self.number)
        self.number = number + self.step
        return {"-": "- ", "none": ""}.get(self.style, f"{numeral(number, self.style)}. ")


@dataclass
class _Walker:
    with_lines: bool
    struck: Collection[Element]
    line: int = 1
    blocks: list[Block] = field(default_factory=list)
    _pieces: list[str] = field(default_factory=list)
    _span: tuple[int, int] | None = None  # the lines of the text in the pieces
    _marker: str | None = None  # of the item whose first text is still to come
    _level: int = 0
    _preformatted: int = 0
    _striking: int = 0  # the struck elements that are open
    _is_in_strike: bool = False  # the pieces hold the start of a mark, and not its end
    _raised_from: int | None = None  # the first piece of an open <sup>
    _linked_from: int | None = None  # the first piece of an open link
    _lists: list[_List] = field(default_factory=lambda: [_List("-")])
    _tables: list[OpenTable] = field(default_factory=list)

    def add(self, text: str | None, *, is_shown: bool = True) -> None:
        if not text:
            return
        if is_shown:
            if self._striking and not self._is_in_strike and text.strip():
                self._pieces += [text[: len(text) - len(text.lstrip())], STRUCK_START, text.lstrip()]
                self._is_in_strike = True
            else:
                self._pieces.append(text)
            if text.strip():
                first = self.line + text.count("\n", 0, len(text) - len(text.lstrip()))
                self._span = (self._span[0] if self._span else first, self.line + text.rstrip().count("\n"))
        self.line += text.count("\n")

    def open(self, element: Element) -> None:
        tag = element.tag
        self._striking += element in self.struck
        if not _BLOCK_TAG.fullmatch(tag):
            self._open_inline(element)
            return
        self._end_block(tag)
        if tag == "pre":
            self._preformatted += 1
        elif tag in _HEADING_LEVELS:
            self._level = _HEADING_LEVELS[tag]
        elif tag == "ul":
            self._lists.append(_List("-"))
        elif tag == "ol":
            is_reversed = element.get("reversed") is not None
            start = whole_number(element, "start", len(element.findall("li")) if is_reversed else 1)
            self._lists.append(_List(element.get("type", "1"), start, -1 if is_reversed else 1))
        elif tag == "li":
            self._marker = self._lists[-1].marker(element)
        elif tag == "table":
            self._tables.append(OpenTable(len(self.blocks)))
        elif self._tables:
            self._tables[-1].open(element, len(self.blocks))

    def close(self, element: Element) -> None:
        tag = element.tag
        self._striking -= element in self.struck
        if not self._striking:
            self._end_strike()
        if not _BLOCK_TAG.fullmatch(tag):
            if tag == "sup" and (start := self._raised_from) is not None:
                self._pieces[start:] = [
                    raised("".join(self._pieces[start:]), "".join(self._pieces[max(start - 3, 0) : start]))
                ]
                self._raised_from = None
            elif tag == "a":
                self._end_link(element)
            elif tag in _SPACED:
                self._pieces.append(" ")
            return
        self._end_block(tag)
        if tag == "pre":
            self._preformatted -= 1
        elif tag in _HEADING_LEVELS:
            self._level = 0
        elif tag in ("ul", "ol"):
            self._lists.pop()
        elif tag == "li":
            self._marker = None
        elif tag == "table":
            self._tables.pop().arrange(self.blocks)
        elif tag in ("td", "th") and self._tables:
            self._tables[-1].close_cell(element, len(self.blocks))

    def flush(self) -> None:
        self._end_strike()
        text, span = "".join(self._pieces), self._span
        self._pieces, self._span, self._raised_from, self._linked_from = [], None, None, None
        if not span:
            return
        place = Place(lines=span) if self.with_lines and span[1] < _LAST_COUNTED_LINE else Place()
        if self._preformatted:
            self.blocks.append(Block(Kind.CODE, text.replace(_BREAK, "\n").strip("\n"), place))
            return
        lines = (" ".join(unwrap(line.split("\n")).split()) for line in text.split(_BREAK))
        block = Block(Kind.PARAGRAPH, (" " if self._level else "\n").join(filter(None, lines)), place)
        if self._level:
            block = replace(block, kind=Kind.HEADING, level=self._level)
        elif self._marker is not None:
            block = replace(block, kind=Kind.ITEM, text=self._marker + block.text)
        self._marker = None
        self.blocks.append(block)

    def _end_link(self, link: Element) -> None:
        """Listings and headings are left as they are. One link may be cut into several by changes of type."""
        start, target, following = self._linked_from, link.get("href", ""), link.getnext()
        if following is not None and not link.tail and following.get("href") == target:
            return
        self._linked_from = None
        text = "".join(self._pieces[start:]) if start is not None else ""
        if text and not (self._preformatted or self._level) and (address := link_address(target, text)):
            last = self._pieces.pop()
            self._pieces += [last.rstrip(), f" ({address})", last[len(last.rstrip()) :]]

    def _end_strike(self) -> None:
        if self._is_in_strike:
            last = self._pieces.pop()
            self._pieces += [last.rstrip(), STRUCK_END, last[len(last.rstrip()) :]]
            self._is_in_strike = False

    def _end_block(self, tag: str) -> None:
        if not (self._preformatted and tag in ("div", "p")):
            self.flush()
        elif self._pieces and not self._pieces[-1].endswith(("\n", _BREAK)):
            self._pieces.append(_BREAK)  # highlighters make a <div> of each line

    def _open_inline(self, element: Element) -> None:
        tag = element.tag
        if tag == "br":
            self._pieces.append(_BREAK)
        elif tag == "img" and (description := " ".join(element.get("alt", "").split())):
            # One letter is a drop capital, and part of the word after it.
            self.add(description if len(description) == 1 else f" {description} ")
        elif tag == "input" and element.get("type") in ("checkbox", "radio"):
            self._pieces.append(f"{check_box(element.get('checked') is not None)} ")
        elif tag == "input" and element.get("type", "text") in ("text", "number", "date", "email", "tel"):
            self.add(f" {element.get('value', '')} ")
        elif tag == "a" and self._linked_from is None and element.get("href"):
            # A link on a picture alone is a badge or a logo.
            self._linked_from = len(self._pieces) if text_of(element) else None
        elif tag == "sup":
            self._raised_from = len(self._pieces)
        elif tag in _SPACED:
            self._pieces.append(" ")
