"""Shows hits and answers in the terminal."""

from collections.abc import Iterator, Sequence

from rich.live import Live
from rich.text import Text

from answering.answer import DECLINED, Answer, Sentence, Verdict
from app.cli.terminal import console, plain, say
from retrieval.results import Hit, Standing

_PREVIEW = 280  # characters
_NEAREST = 3
_FLAGS = {Verdict.SUPPORTED: "green", Verdict.UNVERIFIED: "dim", Verdict.UNSUPPORTED: "bold red"}


def show_hits(hits: Sequence[Hit]) -> None:
    for rank, hit in enumerate(hits, 1):
        passage = hit.passage
        where = [passage.source, passage.chunk.locate().describe(), passage.stale and "an earlier version"]
        say(f"{rank}. {', '.join(part for part in where if part)}", "bold")
        say(
            f"   score {hit.score:.4f} · keyword {_standing(hit.keyword)} · dense {_standing(hit.dense)}",
            "dim",
        )
        text = " ".join(passage.text.split())
        say(f"   {text[:_PREVIEW]}{'…' if len(text) > _PREVIEW else ''}\n")


def show_stream(answers: Iterator[Answer]) -> Answer:
    answer = _show_live(answers) if console().is_terminal else _show_piped(answers)
    if answer.declined:
        say(DECLINED)
    for quote, number in answer.citations.items():
        say(f"\n[{number}] {quote.describe()}", "cyan")
        say(f"    “{' '.join(quote.text.split())}”", "dim")
    if answer.hits and (answer.problem or not answer.citations):
        say("\nThe nearest passages:\n")
        show_hits(answer.hits[:_NEAREST])
    return answer


def _show_live(answers: Iterator[Answer]) -> Answer:
    answer = next(answers)  # before the screen is taken over, since models may have to be fetched
    with Live(console=console(), transient=True) as live:
        for answer in answers:
            live.update(_written(answer, answer.sentences) + plain(answer.draft, "dim italic"))
    if answer.sentences:
        console().print(_written(answer, answer.sentences))
    return answer


def _show_piped(answers: Iterator[Answer]) -> Answer:
    """What has gone down a pipe cannot be taken back, so only whole, checked sentences go."""
    released = 0
    for answer in answers:
        if answer.settled and len(answer.sentences) > released:
            console().print(_written(answer, answer.sentences[released:]), end="")
            released = len(answer.sentences)
    if released:
        say()
    return answer


def _written(answer: Answer, sentences: Sequence[Sentence]) -> Text:
    text = Text()
    for sentence in sentences:
        text += plain((sentence.gap.lstrip() if sentence is answer.sentences[0] else sentence.gap) + sentence.text)
        if marks := answer.marks(sentence):
            text.append(f" {marks}", "cyan")
        if sentence.verdict in _FLAGS:
            reason = f": {sentence.reason.removesuffix('.')}" if sentence.reason else ""
            text += plain(f" ({sentence.verdict}{reason})", _FLAGS[sentence.verdict])
    return text


def _standing(standing: Standing | None) -> str:
    return f"#{standing.rank} ({standing.score:.3f})" if standing else "-"
