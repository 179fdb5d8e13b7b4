"""Commands that measure answers, and draft the questions to measure them on."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from app.cli import terminal
from app.cli.options import Collection, Config, Json, open_quoth
from app.cli.runs import Baseline, Conclusion, DatasetPath, FailUnder, Limit, Out, Split
from core.text.words import counted


def answers(
    dataset: DatasetPath,
    split: Split = None,
    limit: Limit = None,
    out: Out = None,
    fail_under: FailUnder = None,
    baseline: Baseline = None,
    built_in_judge: Annotated[bool, Option("--built-in-judge", help="Let the built-in model judge. Slow.")] = False,
    collection: Collection = None,
    as_json: Json = False,
    config: Config = None,
) -> None:
    """Count right, wrong and declined answers, and score them with Ragas."""
    from eval.answers.evaluate import evaluate_answers, require_ragas, write_answers
    from eval.datasets.dataset import load_dataset

    require_ragas()  # before a corpus is indexed
    with open_quoth(collection, config) as quoth, terminal.progress_bars() as progress:
        conclusion = Conclusion(quoth.settings.home, out, fail_under, baseline)
        loaded = load_dataset(quoth, dataset, split=split, limit=limit, progress=progress)
        run, outages = evaluate_answers(loaded, quoth.settings.home, progress, built_in_judge=built_in_judge)
    if out:
        write_answers(run, out)
    try:
        conclusion.draw(run, as_json)
    except Exit:
        if not outages:
            raise
    for outage in outages:
        terminal.complain(outage)
    raise Exit(1)


def draft_questions(
    count: Annotated[int, Option(min=1, help="Questions to draft.")] = 30,
    out: Annotated[Path, Option(dir_okay=False, metavar="FILE", help="A new JSON Lines file.")] = Path("testset.jsonl"),
    collection: Collection = None,
    as_json: Json = False,
    config: Config = None,
) -> None:
    """Have a language model draft questions from your documents, for `quoth eval`."""
    from eval.datasets.testset import draft_testset

    with open_quoth(collection, config) as quoth, terminal.progress_bars() as progress:
        drafting = draft_testset(quoth, out, count, progress)
    if as_json:
        terminal.print_json(drafting.to_json())
    else:
        if drafting.written:
            made = f"{drafting.written} of {counted(count, 'question')}"
            terminal.say(f"Wrote {made} to {out}. A model made them, so read them before you rely on them.")
        if drafting.dropped:
            terminal.say(f"Dropped: {', '.join(f'{times} {why}' for why, times in drafting.dropped.items())}.")
    if drafting.problem:
        terminal.complain(drafting.problem)
        raise Exit(1)
