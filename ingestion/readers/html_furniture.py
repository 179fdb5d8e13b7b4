"""Tells a page's content from what is hidden, and from the navigation, sidebars and footers around it."""

import re

from ingestion.readers.html_tree import Element, text_of

_NEVER_SHOWN = {"annotation", "annotation-xml", "datalist", "desc", "iframe", "metadata", "noembed", "rp", "rt"}
_NEVER_SHOWN |= {"script", "style", "template", "title"}
_HIDING_STYLE = re.compile(r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.I)
_ROLES = {"navigation", "search", "menubar", "toolbar"}
_OUTER_ROLES = {"banner", "complementary", "contentinfo"}
_NOTE_ROLES = {"alert", "doc-footnote", "doc-notice", "doc-tip", "note"}
_NOTE_NAME = re.compile(
    r"(?<![a-z])(?:admonition|callout|caution|danger|footnotes?|important|note|tip|warning)(?![a-z])"
)
_OUTER_NAMES = {"cookie-banner", "cookie-consent", "footer", "page-footer", "sidebar", "site-footer"}
_LINK_LIST_NAME = re.compile(
    r"(?<![a-z])(?:breadcrumbs?|dropdown|footer|menu|nav|navbar|navbox|navigation|sidebar|skip|toc)(?![a-z])"
)
_JUMP = re.compile(r"[¶#]|(?:skip|jump) to (?:main )?(?:content|navigation|search)", re.I)
_CONTENT = "self::main or self::article or @role='main'"
_SECTION = f"{_CONTENT} or self::section or self::blockquote or self::figure"


def hidden_elements(root: Element) -> set[Element]:
    return {element for element in root.iter("*") if _is_hidden(element)}


def hidden_text(root: Element) -> str:
    """What a style or an attribute keeps from being seen."""
    hidden = (each for each in hidden_elements(root) if each.tag not in {*_NEVER_SHOWN, "option"})
    return "".join(str(text) for each in hidden for text in each.itertext())


def furniture(root: Element) -> set[Element]:
    found = [element for element in root.iter("*") if _looks_like_furniture(element)]
    half = _prose_length(root) / 2
    # A tag left open, or a wrapper named after its sidebar, may hold the page itself.
    return {
        element
        for element in found
        if not element.xpath("descendant-or-self::*[self::main or @role='main' or self::h1[not(.//a)]]")
        and _prose_length(element) <= half
    }


def _is_hidden(element: Element) -> bool:
    if element.tag in _NEVER_SHOWN:
        return True
    if element.tag == "option" and element.get("selected") is None:  # a form shows only its choice
        return bool(element.xpath("ancestor::select//option[@selected]"))
    # Scripts show these: a body once it has loaded, a tab or a folded section at a click.
    if element.tag in ("html", "body", "main") or element.get("role") in ("tabpanel", "region"):
        return False
    return element.get("hidden") not in (None, "until-found") or bool(_HIDING_STYLE.search(element.get("style", "")))


def _looks_like_furniture(element: Element) -> bool:
    tag, role = element.tag, element.get("role", "")
    names = f"{element.get('class', '')} {element.get('id', '')}".lower()
    if tag == "nav" or role in _ROLES:
        return True
    if tag == "a":
        return element.get("href", "").startswith("#") and bool(_JUMP.fullmatch(text_of(element)))
    if tag == "button":  # unless it is the question of a folded answer
        return not element.xpath("@aria-expanded or ancestor::*[self::p or self::summary or self::h2 or self::h3]")
    if role in _NOTE_ROLES or _NOTE_NAME.search(names):
        return False
    # Where a page does not mark its content, an <aside> may lie in the middle of it.
    is_aside = tag == "aside" and element.xpath(f"not(../p or ../pre or ../table) and boolean(//*[{_CONTENT}])")
    is_outer = is_aside or tag == "footer" or role in _OUTER_ROLES or not _OUTER_NAMES.isdisjoint(names.split())
    if is_outer and not element.xpath(f"ancestor::*[{_SECTION}]"):
        return True
    if tag in ("aside", "footer", "header") or (tag in ("div", "ul", "table", "td") and _LINK_LIST_NAME.search(names)):
        is_articles_own = tag == "header" and element.xpath(f"ancestor::*[{_CONTENT}]")
        return not is_articles_own and _prose_length(element) < _length(element, "ancestor::a[@href]")
    return False


def _prose_length(element: Element) -> int:
    return _length(element, "not(ancestor::a[@href] or parent::script or parent::style or parent::title)")


def _length(element: Element, condition: str) -> int:
    texts = element.xpath(f".//text()[{condition}]", smart_strings=False)
    return sum(len(str(text).strip()) for text in texts) if isinstance(texts, list) else 0
