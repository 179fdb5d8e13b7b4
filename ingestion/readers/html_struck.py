"""Finds the elements of a page that are struck out, by their tag or by CSS."""

import re
from collections.abc import Iterator
from contextlib import suppress

from ingestion.readers.html_tree import Element

_TAGS = ("del", "s", "strike")
_DECORATION = re.compile(r"(?<![\w-])text-decoration(?:-line)?\s*:([^;]*)", re.I)
# The style sheets that such classes come from are seldom saved with a page.
_CLASS = re.compile(r"(?<!\S)(?:(?:text-decoration-)?line-through|strike-?through)(?!\S)")


def struck_elements(root: Element) -> set[Element]:
    verdicts = {
        element: True for element in root.iter("*") if element.tag in _TAGS or _CLASS.search(element.get("class", ""))
    }
    for _, elements, strikes in sorted(_rules(root), key=lambda rule: rule[0]):
        verdicts |= dict.fromkeys(elements, strikes)
    for element in root.iterfind(".//*[@style]"):
        if decorations := _DECORATION.findall(element.get("style", "")):
            verdicts[element] = "line-through" in decorations[-1].lower()
    return {element for element, strikes in verdicts.items() if strikes}


def _rules(root: Element) -> Iterator[tuple[tuple[int, int, int], list[Element], bool]]:
    """The specificity, elements and verdict of each rule that always applies, in the order of the page."""
    sheets = "\n".join(style.text or "" for style in root.iter("style") if style.get("media") != "print")
    if "line-through" not in sheets.lower():
        return
    import cssselect
    import tinycss2

    for rule in tinycss2.parse_stylesheet(sheets, skip_comments=True):
        if rule.type == "qualified-rule" and (decorations := _DECORATION.findall(tinycss2.serialize(rule.content))):
            with suppress(cssselect.SelectorError):
                for selector in cssselect.parse(tinycss2.serialize(rule.prelude)):
                    found = root.xpath(cssselect.HTMLTranslator().selector_to_xpath(selector))
                    if not selector.pseudo_element and isinstance(found, list):
                        elements = [each for each in found if isinstance(each, Element)]
                        yield selector.specificity(), elements, "line-through" in decorations[-1].lower()
