"""The only way by which people's words reach a page: as escaped HTML.

Streamlit reads Markdown in nearly every label, where a document could make the browser fetch any address.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

import streamlit as st
from markupsafe import Markup

Tone = Literal["info", "good", "warning", "problem"]


def html(template: str, *values: object) -> Markup:
    """The template is Quoth's own. Values are escaped, unless they were made here."""
    return Markup(template).format(*values)


def joined(parts: Iterable[str], separator: str = "") -> Markup:
    return Markup(separator).join(parts)


def show(content: Markup) -> None:
    st.html(html('<div class="q">{}</div>', content))


def clickable(content: Markup, key: str) -> str | None:
    """Shows the content, and returns the `data-action` of the element in it that was just clicked."""
    result = _COMPONENT(key=key, data=str(content), on_action_change=lambda: None)
    action: str | None = result.get("action")
    return action


def note(text: str, tone: Tone = "info") -> Markup:
    return html('<p class="q-note q-{}" role="{}">{}</p>', tone, "alert" if tone == "problem" else "status", text)


def quiet(text: str) -> Markup:
    return html('<p class="q-quiet">{}</p>', text)


def marked(text: str, spans: Iterable[tuple[int, int]]) -> Markup:
    parts, done = [], 0
    for start, end in spans:
        parts.append(html("{}<mark>{}</mark>", text[done:start], text[start:end]))
        done = end
    return joined([*parts, text[done:]])


def table(names: Sequence[str], rows: Iterable[Sequence[object]]) -> Markup:
    """On a phone each row becomes a card, whose cells are named by `data-name`."""

    def cells(row: Sequence[object]) -> Markup:
        return joined(html('<td data-name="{}">{}</td>', *pair) for pair in zip(names, row, strict=True))

    head = joined(html("<th>{}</th>", name) for name in names)
    body = joined(html("<tr>{}</tr>", cells(row)) for row in rows)
    return html('<table class="q-list"><thead><tr>{}</tr></thead><tbody>{}</tbody></table>', head, body)


def link(label: object, action: object) -> Markup:
    return html('<button class="q-link" data-action="{}">{}</button>', action, label)


def shortened(text: str, length: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= length else f"{text[: length - 1]}…"


def apply_style() -> None:
    st.html(Path(__file__).with_name("style.css"))


_COMPONENT = st.components.v2.component(
    "quoth_clickable",
    html='<div class="q"></div>',
    js="".join(Path(__file__).with_name(name).read_text(encoding="utf-8") for name in ("clickable.js", "page.js")),
    isolate_styles=False,
)
