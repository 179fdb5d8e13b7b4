"""Measures text in the encoder's own tokens, and cuts long text between sentences."""

import itertools
import math
from collections.abc import Iterator

from tokenizers import Tokenizer

from core.system import batches
from core.text.sentences import sentence_spans, trim

_WINDOW = 30_000  # characters a call: a tokenizer keeps a hundred bytes for each token
_WORTH_THREADS = 8  # texts
_LONG = 32  # characters for each token of room. Such a text is measured once, as the sum of its sentences


class Splitter:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer

    def count(self, text: str) -> int:
        return len(self._tokenizer.encode(text, add_special_tokens=False))

    def count_each(self, texts: list[str]) -> Iterator[int]:
        """A text longer than the window counts as a token a character, so that it is split."""
        if len(texts) < _WORTH_THREADS and sum(map(len, texts)) <= _WINDOW:
            yield from map(self.count, texts)
            return
        for batch in batches(texts, 256):
            windows = [text[:_WINDOW] for text in batch]
            encodings = self._tokenizer.encode_batch_fast(windows, add_special_tokens=False)
            for text, encoding in zip(batch, encodings, strict=True):
                yield len(encoding) if len(text) <= _WINDOW else len(text)

    def shorten(self, text: str, tokens: int) -> str:
        text = text[:_WINDOW]
        while len(encoding := self._tokenizer.encode(text, add_special_tokens=False)) > tokens:
            text = text[: min(encoding.offsets[tokens][0], len(text) - 1)].rstrip()
        return text

    def split(self, text: str, room: int) -> Iterator[tuple[int, int, int]]:
        """Start, end and tokens of parts that each fit `room`, and that leave out nothing but white space."""
        start = 0
        while start < len(text):
            end = start + _WINDOW
            if end < len(text):
                breaks = (text.rfind(mark, start + _WINDOW // 2, end) for mark in ("\n", ". ", "。", " "))
                end = next((found + 1 for found in breaks if found > 0), end)
            yield from self._split(text, start, min(end, len(text)), room)
            start = end

    def _split(self, text: str, start: int, end: int, room: int) -> Iterator[tuple[int, int, int]]:
        start, end = trim(text, start, end)
        if start >= end:
            return
        sentences = _sentences(text[start:end])
        if is_long := end - start > _LONG * room and len(sentences) > 1:
            counts = dict(zip(sentences, self.count_each(sentences), strict=True))
        else:
            counts = {}
        sums = list(itertools.accumulate((counts.get(each, 0) for each in sentences), initial=0))
        tokens = counts[text[start:end]] = sums[-1] if is_long else self.count(text[start:end])
        if tokens <= room or end - start == 1:
            yield start, end, tokens
            return
        # Parts of even size, since a last part of one short sentence would say too little to be found.
        size = min(room, math.ceil(1.2 * tokens / math.ceil(tokens / room)))
        cuts = [start + cut for cut in self._cuts(text[start:end], size, sentences, counts)] or [(start + end) // 2]
        edges = itertools.accumulate(map(len, sentences), initial=start)
        before = dict(zip(edges, sums, strict=True)) if is_long else {}
        for first, last in itertools.pairwise([start, *cuts, end]):
            if first in before and last in before and before[last] - before[first] <= room:
                yield *trim(text, first, last), before[last] - before[first]
            else:
                yield from self._split(text, first, last, room)

    def _cuts(self, text: str, size: int, sentences: list[str], counts: dict[str, int]) -> list[int]:
        from llama_index.core.node_parser import SentenceSplitter

        splitter = SentenceSplitter(
            chunk_size=size,
            chunk_overlap=0,
            tokenizer=lambda part: range(counts.get(part) or self.count(part)),
            chunking_tokenizer_fn=lambda part: sentences if part == text else _sentences(part),
        )
        # Its own offsets are wrong where text repeats, so each part is looked for after the one before.
        cuts, cursor = [], 0
        for part in splitter.split_text(text):
            if (found := text.find(part, cursor)) >= 0:
                cuts.append(found)
                cursor = found + len(part)
        return cuts[1:]


def _sentences(text: str) -> list[str]:
    starts = [start for start, _ in sentence_spans(text)][1:]
    return [text[start:end] for start, end in itertools.pairwise([0, *starts, len(text)])]
