"""How often a citation in a PDF highlights the quote's own words, rather than its block."""

import random
import time
from collections import Counter
from itertools import zip_longest
from pathlib import Path
from statistics import median

from answering.answer import Line
from app.web.drawing.pages import Highlight, Pages
from benchmarks.common import arguments, print_header, print_row
from core.documents import Kind
from core.settings import IngestSettings
from core.text.sentences import sentence_spans
from core.text.words import squeeze
from ingestion.readers import formats
from ingestion.readers.context import Context

SENTENCES = 200
_FEWEST_WORDS = 4
_AGREEMENT = 0.9
_OUTCOMES = ("words", "block", "wrong", "nothing")


def sentences(path: Path) -> list[Line]:
    """The sentences, in a fixed random order. A table's row counts as a sentence, since it is quoted like one."""
    found = [
        Line(kind=block.kind, text=block.text, marked=span, page=block.place.page, box=block.place.box)
        for block in formats.read(path.name, path.read_bytes(), Context()).blocks
        if block.kind is not Kind.SUMMARY
        for span in ([(0, len(block.text))] if block.kind in (Kind.ROW, Kind.COLUMNS) else sentence_spans(block.text))
        if sum(bool(squeeze(word)) for word in block.text[slice(*span)].split()) >= _FEWEST_WORDS
    ]
    return random.Random(0).sample(found, len(found))


def judge(line: Line, found: Highlight) -> str:
    """Words count if they hold nine tenths of the quote's letters and digits, and no more than a tenth of others."""
    if not found.words:
        return "block" if found.blocks else "nothing"
    assert line.marked
    wanted = Counter(squeeze(line.text[slice(*line.marked)]))
    marked = Counter(squeeze("".join(word.text for word in found.words)))
    return "words" if (wanted & marked).total() >= _AGREEMENT * max(wanted.total(), marked.total()) else "wrong"


def main() -> None:
    data, _ = arguments(__doc__, ["pdf"])
    paths = sorted(data.rglob("*.pdf"))
    # Files take turns, or the long and easy filings would crowd out the scans.
    turns = zip_longest(*([(path, line) for line in sentences(path)] for path in paths))
    sample = [pair for turn in turns for pair in turn if pair][:SENTENCES]
    total: Counter[str] = Counter()
    seconds = []
    print_header("File", *_OUTCOMES)
    for path in paths:
        pages = Pages(path.name, path.read_bytes(), IngestSettings())
        lines = [line for of, line in sample if of == path]
        began = time.perf_counter()
        pages.draw(lines[0].page or 1, pages.highlight(lines[:1]))
        seconds.append(time.perf_counter() - began)
        outcomes = Counter(judge(line, pages.highlight([line])) for line in lines)
        print_row([path.name, *(outcomes[name] for name in _OUTCOMES)])
        total += outcomes
    print_row(["all", *(total[name] for name in _OUTCOMES)])
    print(f"\nOwn words: {total['words'] / len(sample):.1%} of {len(sample)}.")
    print(f"Seconds to open a page: median {median(seconds):.2f}, longest {max(seconds):.1f}.")


if __name__ == "__main__":
    main()
