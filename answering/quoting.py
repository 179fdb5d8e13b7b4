"""The quoting writer: a reader finds the answer, and Quoth quotes the sentences around it."""

from answering.answer import Answer, Quote, Sentence, Verdict
from core.models.reader import Reader
from core.settings import AnswerSettings
from core.text.sentences import sentence_spans
from retrieval.results import Hit


def quote_answer(reader: Reader, question: str, hits: list[Hit], settings: AnswerSettings) -> Answer:
    chunks = [hit.passage.chunk for hit in hits]
    offsets = [len(chunk.model_text) - len(chunk.text) for chunk in chunks]
    readings = reader.read(question, [(chunk.model_text, at) for chunk, at in zip(chunks, offsets, strict=True)])
    found = [
        (reading.margin, hit.relevance or 0, Quote(hit.passage, reading.start - offset, reading.end - offset))
        for hit, reading, offset in zip(hits, readings, offsets, strict=True)
        if reading and reading.margin >= settings.min_margin
    ]
    if not found:
        return Answer([], hits, declined=True)
    _, _, best = max(found, key=lambda item: item[0] + item[1])
    around = [
        (start, end) for start, end in sentence_spans(best.passage.chunk.text) if start < best.end and best.start < end
    ]
    quote = Quote(best.passage, around[0][0], around[-1][1])
    return Answer([Sentence(quote.text, Verdict.QUOTED, (quote,))], hits)
