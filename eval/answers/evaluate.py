"""Scores the product's real answers: against the labels, by Ragas's local metrics, and by a judge if one is set."""

import json
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path

from answering.answer import Answer
from core.background import Progress, silent
from core.errors import LLMError, QuothError, UsageError, first_line
from core.system import write_atomically
from core.text.words import counted
from eval.answers.cases import Case, Grade, Outcomes, Unscored
from eval.answers.entailment import FAITHFULNESS_BY_ENTAILMENT, faithfulness_by_entailment
from eval.answers.grades import RIGHT_ANSWER_RATE, as_score, grade
from eval.answers.labels import CITED_ANSWER_RATE, score_against_labels
from eval.datasets.dataset import Dataset
from eval.retrieval import kind_of
from eval.runs import DEFAULT, Run, begin_run

MATCHED_ANSWER_RATE = "matched_answer_rate"  # for a data set that names no sources
_FAILURES_OF_A_DEAD_WRITER = 5


def require_ragas() -> None:
    try:
        for module in ("ragas", "rapidfuzz"):
            import_module(module)
    except ImportError as error:
        raise QuothError(
            f"Scoring answers needs the eval extra ({first_line(error)}). "
            "Run `pip install '.[eval]'` in Quoth's checkout."
        ) from error


def evaluate_answers(
    dataset: Dataset, home: Path, progress: Progress = silent, *, built_in_judge: bool = False
) -> tuple[Run, list[str]]:
    """The run, and a line for the writer or the judge if it was down, so that the run proves little.

    The judge's scores are cached in `home`: the user's, where a BEIR data set has a scratch home of its own.
    """
    require_ragas()
    from eval.answers.judge import Judge
    from eval.answers.judge_built_in import BuiltInJudge
    from eval.answers.judge_llm import ServedJudge
    from eval.answers.judge_trial import try_judge
    from eval.answers.local_metrics import STRING_PRESENT, LocalEmbeddings, LocalMetrics

    quoth, settings = dataset.quoth, dataset.quoth.settings
    labelled = any(dataset.targets.values())
    names_only_sources = labelled and not any(each.answers or each.wrong for each in dataset.questions)
    run = begin_run("answers", dataset, CITED_ANSWER_RATE if names_only_sources else RIGHT_ANSWER_RATE)
    embeddings = LocalEmbeddings(quoth)
    llm = (
        BuiltInJudge(quoth, progress)
        if built_in_judge
        else ServedJudge(settings.judge)
        if settings.judge.model
        else None
    )
    judge = Judge(llm, embeddings, home) if llm else None
    if judge:
        try_judge(judge, progress)  # before the answers, which may take long
    cases, local = _ask(dataset, progress), LocalMetrics(embeddings)
    for done, case in enumerate(cases, 1):
        given = grade(case, quoth.home.models.entailment)
        outcomes = {RIGHT_ANSWER_RATE: as_score(given)} | score_against_labels(case) | local.score(case)
        outcomes[FAITHFULNESS_BY_ENTAILMENT] = faithfulness_by_entailment(case, quoth.home.models.entailment)
        if not labelled:
            missed = case.answer.declined and case.references
            outcomes[MATCHED_ANSWER_RATE] = 0.0 if missed else outcomes[STRING_PRESENT]
        _describe(run, case, given)
        _record(run, case, outcomes)
        progress("Scoring", done, len(cases))
    outages = _writer_outage([case.answer for case in cases])
    if judge:
        for case, outcomes in zip(cases, judge.score_cases(cases, progress), strict=True):
            _record(run, case, outcomes)
        outages += [judge.outage] if judge.outage else []
    if failed := sum(not case.answer.complete for case in cases):
        run.gaps.append(f"The writer failed on {counted(failed, 'question')}.")
    run.notes += [*_notes(cases, judge.llm.name if judge else ""), *(judge.notes() if judge else ())]
    return run, outages


def write_answers(run: Run, folder: Path) -> None:
    rows = ({"id": key} | question["answer"] for key, question in run.questions.items())
    write_atomically(folder / "answers.jsonl", "".join(json.dumps(row) + "\n" for row in rows))


def _ask(dataset: Dataset, progress: Progress) -> list[Case]:
    answers: list[Answer] = []
    dataset.quoth.prepare_writer(progress)
    for question in dataset.questions:
        try:
            answers.append(dataset.quoth.ask(question.text, question.filters, question.history))
        except UsageError as error:  # one question that cannot be asked must not cost the others
            answers.append(Answer(problem=str(error)))
        failed = sum(not answer.complete for answer in answers)
        if failed == _FAILURES_OF_A_DEAD_WRITER and (outage := _writer_outage(answers)):
            raise LLMError(outage[0])
        progress("Answering", len(answers), len(dataset.questions))
    return [
        Case(question, dataset.targets[question.id], answer)
        for question, answer in zip(dataset.questions, answers, strict=True)
    ]


def _writer_outage(answers: list[Answer]) -> list[str]:
    problems = [answer.problem for answer in answers if answer.problem]
    wrote = any(answer.sentences for answer in answers)
    return [f"No answer was written. {problems[-1]}"] if problems and not wrote else []


def _describe(run: Run, case: Case, given: Grade) -> None:
    question, answer = case.question, case.answer
    sources = [label.source for label in question.labels]
    cited = dict.fromkeys(quote.describe() for quote in answer.citations)
    run.questions[question.id] = {
        "text": question.text,
        "kind": "unanswerable" if question.answerable is False else kind_of(question.text),
        "expected": [target.name for target in case.targets] or list(case.references),
        "found": list(cited) or [answer.problem or answer.text],
        "answer": answer.to_json(),
        "grade": given.value,
        "given": answer.problem or case.claims or answer.text,
        "wanted": "No answer"
        if question.answerable is False
        else " or ".join(case.references or dict.fromkeys(sources)),
    }


def _record(run: Run, case: Case, outcomes: Outcomes) -> None:
    for metric, outcome in outcomes.items():
        if isinstance(outcome, Unscored):
            run.leave_unscored(metric, outcome.value)
        else:
            run.add(DEFAULT, metric, case.question.id, outcome)


def _notes(cases: list[Case], judge: str) -> Iterable[str]:
    yield from dict.fromkeys(notice for case in cases for notice in case.answer.notices)
    if problems := [case.answer.problem for case in cases if case.answer.problem]:
        yield f"The writer failed on {counted(len(problems), 'question')}. The first time: {problems[0]}"
    if not judge:
        yield "No judge is set. The built-in one, or judge.model, adds Ragas's LLM metrics."
    elif any(case.answer.model == judge for case in cases):
        yield "The judge is the model that wrote the answers, and may favour them."
