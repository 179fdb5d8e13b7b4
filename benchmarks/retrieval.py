"""Retrieval quality on public data sets, with the default settings throughout."""

from collections.abc import Callable
from pathlib import Path
from statistics import fmean

from benchmarks.common import arguments, print_header, print_row, read_rows
from benchmarks.score_store import open_remembering
from eval.datasets.dataset import Dataset, load_dataset
from eval.retrieval import SYSTEMS, evaluate_retrieval
from eval.tuning import search as tuning
from quoth import Quoth

DEVELOPMENT = ["ordqa", "musique-100", "cranfield", "scifact"]


def means(dataset: Dataset, metric: str = "ndcg@10") -> list[float]:
    run, _ = evaluate_retrieval(dataset)
    return [fmean(run.scores[system][metric].values()) for system in SYSTEMS]


def table(quoth: Quoth, data: Path, names: list[str], limit: int | None = None) -> None:
    print_header("nDCG@10", *SYSTEMS)
    rows = []
    for name in names:
        rows.append(means(load_dataset(quoth, data / name, limit=limit, only_labelled=True)))
        print_row([name, *rows[-1]])
    if len(rows) > 1:
        print_row(["mean", *map(fmean, zip(*rows, strict=True))])


def filings(quoth: Quoth, data: Path) -> None:
    quoth = quoth.collection("filings")
    quoth.ingest(data / "filings" / "files")
    print_header("page recall@10", *SYSTEMS)
    print_row(["filings", *means(load_dataset(quoth, data / "filings" / "questions.jsonl"), "recall@10")])


def tuned(quoth: Quoth, data: Path) -> None:
    train = load_dataset(quoth, data / "scifact", split="train", limit=300)
    found = tuning.tune(train)
    print(f"\nSciFact train: {found.present_score:.3f} at present, {found.held_out_score:.3f} held out; {found.best}")
    try:
        applied = tuning.apply(train, found)
        score = means(load_dataset(quoth, data / "scifact", split="test"))[-1]
        print(f"SciFact test: {score:.3f} ({'tuned' if applied else 'tuning kept the defaults'})")
    finally:
        train.quoth.save_tuned("search", {})


def probes(quoth: Quoth, data: Path) -> None:
    quoth = quoth.collection("documents")
    report = quoth.ingest(data / "documents" / "files")
    rows = read_rows(data / "documents" / "probes.jsonl")
    missed = [
        probe
        for probe in rows
        if not any(
            hit.passage.source.endswith(f"/{probe['file']}")
            and probe["page"] in (None, hit.passage.page)
            and plain(probe["expect"]) in plain(hit.passage.text)
            for hit in quoth.search(probe["question"], k=5).hits
        )
    ]
    print(f"\n{len(rows) - len(missed)} of {len(rows)} probes hold in the top five; {len(report.failed)} files failed.")
    for probe in missed:
        print(f"- missed: {probe['file']}: {probe['question']}")


def plain(text: str) -> str:
    return " ".join(text.casefold().split())


PARTS: dict[str, Callable[[Quoth, Path], None]] = {
    "development": lambda quoth, data: table(quoth, data, DEVELOPMENT),
    "languages": lambda quoth, data: table(quoth, data, ["xquad/de", "xquad/zh", "xquad/th"], limit=300),
    "aws-docs": lambda quoth, data: table(quoth, data, ["aws-docs"]),
    "filings": filings,
    "probes": probes,
    "tuned": tuned,
}

if __name__ == "__main__":
    folder, wanted = arguments(__doc__, PARTS)
    with open_remembering() as opened:
        for part in wanted:
            PARTS[part](opened, folder)
