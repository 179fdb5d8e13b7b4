"""Commands that measure and tune search."""

from typing import Annotated

from typer import Option

from app.cli import terminal
from app.cli.options import Collection, Config, Json, open_quoth
from app.cli.runs import Baseline, Conclusion, DatasetPath, FailUnder, Limit, Out, Split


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
    from eval.datasets import load_dataset
    from eval.retrieval import evaluate_retrieval, write_trec

    with open_quoth(collection, config) as quoth, terminal.progress_bars() as progress:
        conclusion = Conclusion(quoth.settings.home, out, fail_under, baseline)
        loaded = load_dataset(quoth, dataset, split=split, limit=limit, only_labelled=True, progress=progress)
        run, rankings = evaluate_retrieval(loaded, k, progress)
    if out:
        write_trec(rankings, out)
    conclusion.draw(run, as_json)
