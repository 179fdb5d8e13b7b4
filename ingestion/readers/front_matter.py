"""The YAML that stands between two "---" lines at the top of a Markdown file."""

import re
from collections.abc import Iterator

import yaml

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(?P<yaml>.*?\n)??(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)


def split_front_matter(text: str) -> tuple[dict[str, list[str]], str]:
    """The fields, and the text with blank lines in their place, so that line numbers hold."""
    match = _FRONT_MATTER.match(text)
    if not match:
        return {}, text
    try:
        # Nodes hold values as they were written: "no" and "1.10" do not become False and 1.1.
        root = yaml.compose(match["yaml"] or "", Loader=yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        root = None
    if not isinstance(root, yaml.MappingNode):
        # It stays as text. Left in, the closing line would underline it into a heading.
        return {}, re.sub(r"(?m)^(---|\.\.\.)[ \t]*$", "", match[0]) + text[match.end() :]
    fields: dict[str, list[str]] = {}
    for key, value in _values(root, "", set()):
        fields.setdefault(key, []).append(value)
    return fields, "\n" * match[0].count("\n") + text[match.end() :]


def _values(node: yaml.Node, key: str, seen: set[int]) -> Iterator[tuple[str, str]]:
    """Each value with its key; nested keys are joined by dots."""
    if isinstance(node, yaml.ScalarNode):
        if value := node.value.strip():
            yield key, value
    elif id(node) not in seen:  # aliases can make a list hold itself, or multiply without end
        seen.add(id(node))
        for child in node.value:
            if isinstance(node, yaml.SequenceNode):
                yield from _values(child, key, seen)
            elif isinstance(child[0], yaml.ScalarNode):
                yield from _values(child[1], f"{key}.{child[0].value}" if key else child[0].value, seen)
