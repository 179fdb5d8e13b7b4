"""Commands that measure and tune search."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from app.cli import terminal
from app.cli.options import Collection, Config, Json, open_quoth
from app.cli.runs import DATASET, Baseline, Conclusion, DatasetPath, FailUnder, Limit, Out, Split, show_problems
from core.errors import UsageError

if TYPE_CHECKING:
    from eval.tuning.search import Tuning
    from eval.tuning.thresholds import Thresholds


def retrieval(
    dataset: DatasetPath,
    split: Split = None,
    limit: Limit = None,
    k: Annotated[int, Option("-k", min=1, max=1000, help="The cut-off of the metrics.")] = 10,
    out: Out = None,
    fail_under: FailUnder = None,
    baseline: Baseline = None,
    collection: Collection = None,
    as_json: Json = False,
    config: Config = None,
) -> None:
    """Score keyword, dense, RRF, relative and default search side by side."""
    from eval.datasets.dataset import load_dataset
    from eval.retrieval import evaluate_retrieval, write_trec

    with open_quoth(collection, config) as quoth, terminal.progress_bars() as progress:
        conclusion = Conclusion(quoth.settings.home, out, fail_under, baseline)
        loaded = load_dataset(quoth, dataset, split=split, limit=limit, only_labelled=True, progress=progress)
        run, rankings = evaluate_retrieval(loaded, k, progress)
    if out:
        write_trec(rankings, out)
    conclusion.draw(run, as_json)


def tune(
    dataset: Annotated[Path | None, DATASET] = None,
    split: Split = None,
    limit: Limit = None,
    apply: Annotated[bool, Option("--apply", help="Save settings that do better by more than chance.")] = False,
    reset: Annotated[bool, Option("--reset", help="Forget what was tuned, and do nothing else.")] = False,
    out: Out = None,
    collection: Collection = None,
    as_json: Json = False,
    config: Config = None,
) -> None:
    """Look for better settings for search and declining, and judge them by cross-validation."""
    if reset == bool(dataset):
        raise UsageError("Name a DATASET to tune on, or give --reset, but not both.")
    if not dataset:
        with open_quoth(collection, config) as quoth:
            quoth.reset_tuned()
        terminal.result({"tuned": {}}, f"The collection '{quoth.name}' has no tuned settings now.", as_json)
        return

    from eval.datasets.dataset import load_dataset
    from eval.reports.pages import keep_tuning
    from eval.tuning import search as tuning
    from eval.tuning.thresholds import fit_thresholds

    with open_quoth(collection, config) as quoth, terminal.progress_bars() as progress:
        loaded = load_dataset(quoth, dataset, split=split, limit=limit, progress=progress)
        show_problems(loaded.problems)
        found = tuning.tune(loaded, progress)
        applied = apply and tuning.apply(loaded, found)
        declines = fit_thresholds(loaded, progress)
        if apply and declines and declines.is_better:
            loaded.quoth.save_tuned("answer", declines.best)
    report = keep_tuning(found, quoth.settings.home, out)
    if applied and (fixed := quoth.settings.search.model_fields_set.intersection(found.best)):
        terminal.note(f"Your own search.{min(fixed)} overrides what was tuned. Unset it.", "yellow")
    if as_json:
        outcome = {"better": found.is_better, "applied": applied, "report": str(report), "problems": loaded.problems}
        fitted = declines and asdict(declines) | {"applied": apply and declines.is_better}
        terminal.print_json(asdict(found) | outcome | {"declines": fitted})
        return
    _show(f"Search: {tuning.METRIC} on {found.questions} questions", found, apply)
    if declines:
        _show("Declining: right decisions", declines, apply)
    else:
        terminal.say("To fit declining too, add questions that the documents do not answer.\n")
    terminal.say(f"Plot: {report}")


def _show(title: str, found: "Tuning | Thresholds", apply: bool) -> None:
    terminal.say(title, "bold")
    terminal.print_table(["", "present", "best"], [(key, found.present[key], found.best[key]) for key in found.best])
    outcome = "Saved for this collection." if apply else "--apply saves them."
    outcome = outcome if found.is_better else "That is no sure gain, so the present settings stay."
    terminal.say(
        f"{found.present_score:.3f} at present, {found.held_out_score:.3f} tuned and held out "
        f"(p = {found.change.p:.2f}). {outcome}\n"
    )
