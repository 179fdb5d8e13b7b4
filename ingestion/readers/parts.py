"""Files inside a file: attachments, and the members of an archive."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from core.documents import Block, Kind, Parsed
from core.errors import UnreadableError
from ingestion.readers import formats
from ingestion.readers.context import Context
from ingestion.readers.credentials import LEFT_OUT, holds_credentials

_DEEPEST = 8
_MOST_WARNINGS = 20


def read_part(name: str, data: bytes, context: Context) -> Parsed:
    if context.depth >= _DEEPEST:
        raise UnreadableError(f"It lies inside more than {_DEEPEST} other files. Save it as a file of its own.")
    if holds_credentials(name, data):
        raise UnreadableError(f"It is {LEFT_OUT}, and was left out.")
    return formats.read(name, data, replace(context, depth=context.depth + 1))


def join_parts(parts: Iterable[tuple[str, Callable[[], Parsed]]], context: Context, noun: str) -> Parsed:
    """A part that cannot be read costs a warning. One with no name is the file's own text."""
    joined = Parsed([])
    for name, read in parts:
        try:
            parsed = read()
        except UnreadableError as error:
            parsed = Parsed([], warnings=[str(error)])
            context.withheld.append(name)
        joined.blocks.extend(_within(name, parsed.blocks))
        joined.warnings.extend(f"{f'{noun} {name}' if name else 'Body'}: {warning}" for warning in parsed.warnings)
        context.keep_alive()
    if len(joined.warnings) > _MOST_WARNINGS:
        joined.warnings[_MOST_WARNINGS:] = [f"There are {len(joined.warnings) - _MOST_WARNINGS} more such notes."]
    return joined


def _within(name: str, blocks: list[Block]) -> list[Block]:
    if name and blocks and blocks[0].level != 1:
        # Or its text would be filed under the last heading of what came before.
        blocks = [Block(Kind.HEADING, name, blocks[0].place, level=1), *blocks]
    return [
        replace(block, place=replace(block.place, part=" / ".join(filter(None, [name, block.place.part])) or None))
        for block in blocks
    ]
