"""Answers without an LLM, follow-ups, second searches and the sentence checker, with the default settings."""

from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean, median

from answering.ask import Inquiry
from benchmarks import checker, samples
from benchmarks.common import arguments, print_header, print_row
from benchmarks.score_store import open_remembering
from eval.datasets import Dataset, load_dataset
from eval.judgements import ranked_names
from eval.questions import Question
from eval.retrieval import measure
from quoth import Hit, Quoth


def report(name: str, quoth: Quoth, questions: Sequence[Question]) -> None:
    answers = [quoth.ask(question.text) for question in questions]
    holds = [
        not answer.declined and any(gold.casefold() in answer.text.casefold() for gold in question.answers or ())
        for question, answer in zip(questions, answers, strict=True)
    ]
    lengths = [len(answer.text.split()) for answer in answers if not answer.declined] or [0]
    answerable = any(question.answers for question in questions)
    declined = fmean(answer.declined for answer in answers)
    print_row([name, len(questions), declined, *([fmean(holds), round(median(lengths))] if answerable else ["", ""])])


def quoting(quoth: Quoth, data: Path) -> None:
    print_header("", "questions", "declined", "holds a gold string", "median words")
    collection, groups = samples.squad(quoth, data)
    for group, questions in groups.items():
        report(f"squad2, {group}", collection, questions)
    for name, limit in (("aws-docs", None), ("xquad/de", 200), ("xquad/zh", 200)):
        dataset = load_dataset(quoth, data / name, limit=limit)
        report(name, dataset.quoth, dataset.questions)


def ndcg(dataset: Dataset, query_of: Callable[[Question], str]) -> float:
    rankings = {
        question.id: ranked_names(
            (hit.passage for hit in dataset.quoth.search(query_of(question), k=100).hits), dataset.targets[question.id]
        )
        for question in dataset.questions
    }
    return fmean(measure(rankings, dataset.targets, 10)["ndcg@10"].values())


def inquiry(quoth: Quoth) -> Inquiry:
    return Inquiry(quoth.reach(), quoth.answer_settings(), None)


def follow_ups(quoth: Quoth, data: Path) -> None:
    dataset, rewrites = samples.mtrag(quoth, data, "dev")
    alone = ndcg(dataset, lambda question: question.text)
    ours = ndcg(dataset, lambda question: inquiry(dataset.quoth).standalone(question.text, question.history))
    theirs = ndcg(dataset, lambda question: rewrites[question.id] or question.text)
    print_header("nDCG@10", "last turn alone", "Quoth's rewrite", "the set's rewrite")
    print_row(["mtrag-cloud dev", alone, ours, theirs])


def second_search(quoth: Quoth, data: Path) -> None:
    dataset = load_dataset(quoth, data / "musique-100")

    def has_all(question: Question, hits: list[Hit]) -> bool:
        return all(any(hit.passage.id in target.chunk_ids for hit in hits) for target in dataset.targets[question.id])

    once, twice = [], []
    for question in dataset.questions:
        asking = inquiry(dataset.quoth)
        hits = asking.first_search(question.text)
        once.append(has_all(question, hits))
        twice.append(has_all(question, asking.gather(question.text, hits)))
    print_header("all passages among the five", "one search", "two searches")
    print_row(["musique-100", fmean(once), fmean(twice)])


PARTS: dict[str, Callable[[Quoth, Path], None]] = {
    "quoting": quoting,
    "follow-ups": follow_ups,
    "second-search": second_search,
    "checker": checker.ragtruth,
    "checker-speed": checker.speed,
}

if __name__ == "__main__":
    folder, wanted = arguments(__doc__, PARTS, on_request=["fit"])
    with open_remembering() as opened:
        for part in wanted:
            (PARTS | {"fit": checker.fit})[part](opened, folder)
