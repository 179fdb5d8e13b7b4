"""Shows hits and answers in the terminal."""

import itertools
from collections.abc import Iterator, Sequence

from rich.live import Live
from rich.text import Text

from answering.answer import DECLINED, Answer, Verdict
from app.cli.terminal import console, note, plain, say
from retrieval.results import Hit, Placing

_PREVIEW = 280  # characters
_FLAGS = {Verdict.SUPPORTED: "green", Verdict.UNVERIFIED: "dim", Verdict.UNSUPPORTED: "bold red"}


def show_hits(hits: Sequence[Hit]) -> None:
    for rank, hit in enumerate(hits, 1):
        passage = hit.passage
        where = [passage.source, passage.chunk.locate().describe(), passage.stale and "an earlier version"]
        say(f"{rank}. {', '.join(part for part in where if part)}", "bold")
        say(
            f"   score {hit.score:.4f} · keyword {_placing(hit.keyword)} · dense {_placing(hit.dense)}",
            "dim",
        )
        text = " ".join(passage.text.split())
        say(f"   {text[:_PREVIEW]}{'…' if len(text) > _PREVIEW else ''}\n")


def show_stream(answers: Iterator[Answer]) -> Answer:
    answer = _show_live(answers) if console().is_terminal else _show_piped(answers)
    if answer.declined:
        say(DECLINED)
    shown = " ".join(answer.text.split())
    for citation in answer.cited:
        say(f"\n[{citation.n}] {citation.describe()}", "cyan")
        if (words := citation.one_line) not in shown:
            say(f"    “{words}”", "dim")
    for computation in answer.computations:
        say(f"\nThe query: {computation.query}", "dim")
    for citation in answer.closest:
        say(f"\nThe closest passage: {citation.describe()}", "cyan")
        say(citation.text)
    if answer.byline:
        note(answer.byline)
    return answer


def _show_live(answers: Iterator[Answer]) -> Answer:
    answer = next(answers)  # before the screen is taken over, since models may have to be fetched
    with Live(console=console(), transient=True) as live:
        for answer in itertools.chain([answer], answers):  # noqa: B020
            working = plain(f"\n{answer.doing}…", "dim")
            for best in answer.closest:
                working += plain(f"\n\nThe best passage so far: {best.describe()}\n", "cyan") + plain(best.text, "dim")
            live.update(_written(answer) + plain(answer.draft, "dim italic") + working)
    if answer.sentences:
        console().print(_written(answer))
    return answer


def _show_piped(answers: Iterator[Answer]) -> Answer:
    """What has gone down a pipe cannot be taken back, so only whole, checked sentences go."""
    released = 0
    for answer in answers:
        if answer.settled and len(answer.sentences) > released:
            console().print(_written(answer, released), end="")
            released = len(answer.sentences)
    if released:
        say()
    return answer


def _written(answer: Answer, start: int = 0) -> Text:
    text = Text()
    for at, sentence in enumerate(answer.sentences[start:], start):
        text += plain((sentence.gap if at else sentence.gap.lstrip()) + sentence.text)
        if marks := answer.marks(at):
            text.append(f" {marks}", "cyan")
        if sentence.verdict in _FLAGS:
            reason = f": {sentence.reason.removesuffix('.')}" if sentence.reason else ""
            text += plain(f" ({sentence.verdict}{reason})", _FLAGS[sentence.verdict])
    return text


def _placing(placing: Placing | None) -> str:
    return f"#{placing.rank} ({placing.score:.3f})" if placing else "-"
