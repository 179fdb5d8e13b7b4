"""JSON and JSON Lines: a block for each record, a line for each field."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from core.documents import Block, Kind, Parsed, Place
from core.errors import UnreadableError
from ingestion.readers.context import Context
from ingestion.readers.decoding import decode
from ingestion.readers.listing import some_of

# Numbers stay the strings they were written as. An object is a tuple of pairs, so a repeated key loses nothing.
_Value: TypeAlias = "str | bool | list[_Value] | tuple[tuple[str, _Value], ...] | None"
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str, object_pairs_hook=tuple, strict=False)
_SPACE = re.compile(r"\s*")
_PUNCTUATION = re.compile(r"[\s,:]*")

_MOST_NESTED_CHARACTERS = 1500  # a record with more than this in its objects and lists of objects is split
_MOST_FIELDS = 200  # of one block; an object with more is a dictionary, not a record
_NAMING_KEYS = ("id", "name", "title")
_LONGEST_NAME = _LONGEST_PATH = 120
_MOST_NAMES = 4  # the outermost and the innermost
_BLOCKS_PER_STEP = 5000


class _Node(NamedTuple):
    path: str
    value: _Value
    start: int  # in the text
    lines: tuple[int, int]


def read(data: bytes, context: Context) -> Parsed:
    text = decode(data, context)
    bad_lines: list[int] = []
    try:
        records = list(_values(text))
    except json.JSONDecodeError as error:
        records, bad_lines = _whole_lines(text)
        if text.lstrip().partition("\n")[0].strip() in ("[", "{") or len(records) < len(bad_lines) or not records:
            raise UnreadableError(
                f"It is not valid JSON at line {error.lineno}, column {error.colno} "
                f"({error.msg.removesuffix(' at')}). Correct it there, or export it again."
            ) from error
    if len(records) == 1 and isinstance(records[0].value, list):
        records = [node._replace(path="") for node in _members(text, records[0])]
    blocks = []
    for record in records:
        for block in _blocks(text, record, []):
            blocks.append(block)
            if len(blocks) % _BLOCKS_PER_STEP == 0:
                context.keep_alive()
    warning = f"What is not valid JSON was left out: {some_of('line', bad_lines)}. Correct it there."
    return Parsed(blocks, warnings=[warning] if bad_lines else [])


def _values(text: str) -> Iterator[_Node]:
    """One value for JSON, one after another for JSON Lines."""
    position, line = 0, 1
    while (start := _skip(_SPACE, text, position)) < len(text):
        node, position = _node(text, "", start, line + text.count("\n", position, start))
        line = node.lines[1]
        yield node


def _whole_lines(text: str) -> tuple[list[_Node], list[int]]:
    """The lines that are each a record, and the numbers of the others."""
    records, bad_lines, start = [], [], 0
    for number, line in enumerate(text.split("\n"), 1):
        try:
            value = _DECODER.decode(line)
        except json.JSONDecodeError:
            value = None
        if isinstance(value, tuple | list):
            records.append(_Node("", value, _skip(_SPACE, text, start), (number, number)))
        elif line.strip():
            bad_lines.append(number)
        start += len(line) + 1
    return records, bad_lines


def _members(text: str, parent: _Node) -> Iterator[_Node]:
    """Decodes the members again from the text, because `json` tells no positions inside a value."""
    position, line = parent.start + 1, parent.lines[0]
    for path, _ in _children(parent.path, parent.value):
        start = _skip(_PUNCTUATION, text, position)
        if isinstance(parent.value, tuple):
            start = _skip(_PUNCTUATION, text, _DECODER.raw_decode(text, start)[1])
        node, position = _node(text, path, start, line + text.count("\n", position, start))
        line = node.lines[1]
        yield node


def _node(text: str, path: str, start: int, line: int) -> tuple[_Node, int]:
    value, end = _DECODER.raw_decode(text, start)
    return _Node(path, value, start, (line, line + text.count("\n", start, end))), end


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    return match.end() if match else position


def _blocks(text: str, node: _Node, names: list[str]) -> Iterator[Block]:
    """`names` are fields of the enclosing records, repeated so that a part still says whose it is."""
    if not _is_large(node):
        if node.path or node.value not in ((), []):
            yield _block([*names, *_fields(node.path, node.value)], node.lines)
        return
    members = list(_members(text, node))
    own = [member for member in members if not _is_nested(member.value)]
    for index in range(0, len(own), _MOST_FIELDS):
        group = own[index : index + _MOST_FIELDS]
        fields = [field for member in group for field in _fields(member.path, member.value)]
        yield _block([*names, *fields], (group[0].lines[0], group[-1].lines[1]))
    names = names + [
        f"{member.path}: {member.value}"
        for member in own
        if member.path.rpartition(".")[2].lower() in _NAMING_KEYS
        and isinstance(member.value, str)
        and len(member.value) <= _LONGEST_NAME
    ]
    del names[_MOST_NAMES // 2 : -_MOST_NAMES // 2]
    for member in members:
        if _is_nested(member.value):
            yield from _blocks(text, member, names)


def _block(fields: list[str], lines: tuple[int, int]) -> Block:
    return Block(Kind.PARAGRAPH, "\n".join(fields), Place(lines=lines))


def _is_large(node: _Node) -> bool:
    if not _is_nested(node.value):
        return False
    children = _children("", node.value)
    nested = (field for path, value in children if _is_nested(value) for field in _fields(path, value))
    return len(children) > _MOST_FIELDS or sum(map(len, nested)) > _MOST_NESTED_CHARACTERS


def _is_nested(value: _Value) -> bool:
    if isinstance(value, list):
        return any(isinstance(item, tuple | list) for item in value)
    return isinstance(value, tuple) and bool(value)


def _children(path: str, value: _Value) -> list[tuple[str, _Value]]:
    if len(path) > _LONGEST_PATH:  # or each field of a deep record would repeat it
        path = f"{path[: _LONGEST_PATH // 3]}…{path[-_LONGEST_PATH // 2 :]}"
    if isinstance(value, tuple):
        return [(f"{path}.{key}" if path else key, child) for key, child in value]
    return [(f"{path}[{index}]", child) for index, child in enumerate(value)] if isinstance(value, list) else []


def _fields(path: str, value: _Value) -> Iterator[str]:
    if _is_nested(value):
        for child in _children(path, value):
            yield from _fields(*child)
    else:
        yield f"{path}: {_shown(value)}" if path else _shown(value)


def _shown(value: _Value) -> str:
    if isinstance(value, list) and value:
        items = [_shown(item) for item in value]
        return (" | " if any("," in item for item in items) else ", ").join(items)
    if isinstance(value, str):
        return value or '""'
    return "{}" if value == () else json.dumps(value)
