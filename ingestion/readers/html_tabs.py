"""Puts each tab's label before its panel. A page shows one panel at a time, and the text has them all in a row."""

import re
from itertools import groupby

from lxml import etree

from ingestion.readers.html_tree import Element, text_of

_PANEL = re.compile(r"(?<!\S)(?:tab-?(?:pane|panel)|tabcontent|tabbed-block)(?!\S)", re.I)
_ROW_OF_LABELS = re.compile(r"(?<!\S)(?:(?:nav-)?tabs?|tab(?:bed|s)?-(?:labels|list|nav))(?!\S)", re.I)


def label_tabs(root: Element) -> None:
    panels = [each for each in root.iter("*") if each.get("role") == "tabpanel" or _PANEL.search(each.get("class", ""))]
    for _, siblings in groupby(panels, key=lambda panel: panel.getparent()):
        group = list(siblings)
        labels = _labels(group[0])
        named = {name: label for label in labels for name in _targets(label)}
        for position, panel in enumerate(group):
            label = named.get(panel.get("id", ""), labels[position] if len(labels) == len(group) else None)
            panel.set("role", "tabpanel")
            if label is not None and text_of(label):
                panel.insert(0, line := etree.Element("p"))
                line.text, line.tail, panel.text = f"{text_of(label).removesuffix(':')}:", panel.text, None
                label.set("hidden", "")


def _labels(panel: Element) -> list[Element]:
    """The nearest row of tabs before the panel."""
    for above in (panel, *list(panel.iterancestors())[:2]):
        for earlier in above.itersiblings("*", preceding=True):
            for row in earlier.iter("*"):
                if row.get("role") == "tablist" or _ROW_OF_LABELS.search(row.get("class", "")):
                    return row.findall(".//*[@role='tab']") or [each for each in row.iterfind("*") if text_of(each)]
    return []


def _targets(label: Element) -> list[str]:
    names = ("aria-controls", "href", "data-target", "data-bs-target")
    return [target.lstrip("#") for each in label.iter("*") for name in names if (target := each.get(name))]
