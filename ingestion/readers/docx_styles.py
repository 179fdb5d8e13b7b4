"""What Word works out from styles when it shows a paragraph: its heading level, its number and its strikes."""

import re
from collections.abc import Iterator

from ingestion.readers.html_tree import Element
from ingestion.readers.numerals import numeral

_NUMERALS = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I"}


def attribute(element: Element, name: str) -> str | None:
    """Word's attributes share their element's namespace, of which there is a strict and a transitional one."""
    return element.get(element.tag[: element.tag.index("}") + 1] + name)


def value(element: Element | None, path: str) -> str | None:
    found = None if element is None else element.find("/".join(f"{{*}}{step}" for step in path.split("/")))
    return None if found is None else attribute(found, "val")


class Styles:
    def __init__(self, styles: Element, numbering: Element) -> None:
        self._styles = {attribute(style, "styleId"): style for style in styles.iterfind("{*}style")}
        self._lists = {attribute(item, "numId"): item for item in numbering.iterfind("{*}num")}
        self._schemes = {attribute(item, "abstractNumId"): item for item in numbering.iterfind("{*}abstractNum")}
        self._counts: dict[Element, dict[int, int]] = {}
        self._started: set[tuple[Element, int]] = set()

    def is_title(self, paragraph: Element) -> bool:
        return (self._inherited(paragraph, "name") or "").lower() == "title"

    def heading_level(self, paragraph: Element) -> int:
        for source in self._sources(paragraph):
            if named := re.fullmatch(r"heading (\d)", value(source, "name") or "", re.I):
                return int(named[1])
            if outline := value(source, "pPr/outlineLvl"):
                return (int(outline) + 1) % 10  # 9 means body text
        return 0

    def is_struck(self, run: Element) -> bool:
        paragraph = next(run.iterancestors("{*}p"), run)
        sources = [*self._sources(run, "rPr/rStyle"), *list(self._sources(paragraph))[1:]]
        for line in ("strike", "dstrike"):
            marks = (mark for source in sources for mark in source.iterfind(f"{{*}}rPr/{{*}}{line}"))
            if (nearest := next(marks, None)) is not None and attribute(nearest, "val") not in ("0", "false"):
                return True
        return False

    def next_marker(self, paragraph: Element) -> str:
        """Such as "-", "(b)" or "4.2". Paragraphs must be asked for in order, each once."""
        instance = self._lists.get(self._inherited(paragraph, "pPr/numPr/numId"))
        scheme = self._schemes.get(value(instance, "abstractNumId"))
        if link := value(scheme, "numStyleLink"):
            scheme = next((item for item in self._schemes.values() if value(item, "styleLink") == link), None)
        if instance is None or scheme is None:
            return ""
        depth = int(self._inherited(paragraph, "pPr/numPr/ilvl") or 0)
        levels = {int(attribute(item, "ilvl") or 0): item for at in (scheme, instance) for item in at.iter("{*}lvl")}
        counts = {at: count for at, count in self._counts.get(scheme, {}).items() if at <= depth}
        for at in range(depth + 1):
            start = int(value(levels.get(at), "start") or 1)
            counts[at] = counts[at] + (at == depth) if at in counts else start
        if (instance, depth) not in self._started:
            self._started.add((instance, depth))
            for override in instance.iterfind("{*}lvlOverride"):
                if attribute(override, "ilvl") == str(depth) and (restart := value(override, "startOverride")):
                    counts[depth] = int(restart)
        self._counts[scheme] = counts
        if value(levels.get(depth), "numFmt") == "bullet":
            return "-"
        is_legal = depth in levels and levels[depth].find("{*}isLgl") is not None

        def written(match: re.Match[str]) -> str:
            at = int(match[1]) - 1
            style = value(levels.get(at), "numFmt") or ""
            text = numeral(counts.get(at, 1), "1" if is_legal else _NUMERALS.get(style, "1"))
            return "" if style == "none" else text.zfill(2 if style == "decimalZero" else 0)

        return re.sub(r"%(\d)", written, value(levels.get(depth), "lvlText") or "").strip()

    def _inherited(self, paragraph: Element, path: str) -> str | None:
        return next(filter(None, (value(source, path) for source in self._sources(paragraph))), None)

    def _sources(self, element: Element, style: str = "pPr/pStyle") -> Iterator[Element]:
        yield element
        name, seen = value(element, style), set()
        while name in self._styles and name not in seen:
            seen.add(name)
            yield self._styles[name]
            name = value(self._styles[name], "basedOn")
