"""The command that measures the sentence checker."""

import random
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from app.cli import terminal
from app.cli.options import Config, Json, open_quoth
from app.cli.runs import Limit, show_problems


def grounding(
    dataset: Annotated[Path, Argument(metavar="DATASET", help="A JSON Lines file of labelled answers.")],
    split: Annotated[str | None, Option(help="Only rows of this split. By default test, if there is one.")] = None,
    limit: Limit = None,
    as_json: Json = False,
    config: Config = None,
) -> None:
    """Score the sentence checker on answers whose unsupported words are marked."""
    from answering.check.second_judge import second_judge
    from answering.check.verdicts import decide
    from eval.answers import grounding

    problems: list[str] = []
    answers = grounding.read_answers(dataset, split, problems)
    answers = random.Random(0).sample(answers, min(limit or len(answers), len(answers)))
    show_problems(problems)
    with open_quoth(None, config) as quoth, terminal.progress_bars() as progress:
        quoth.prepare_writer(progress)
        claims = grounding.examine(
            quoth.home.models, answers, second_judge(quoth.home.models, quoth.settings), progress
        )
    metrics = grounding.measure(answers, claims, [decide(claim.findings)[0] for claim in claims])
    if as_json:
        terminal.print_json(
            {"answers": len(answers), "sentences": len(claims), "metrics": metrics, "problems": problems}
        )
    else:
        terminal.say(f"{len(claims)} sentences in {len(answers)} answers\n")
        terminal.print_table(
            ["", ""], [(name, "-" if value is None else f"{value:.3f}") for name, value in metrics.items()]
        )
