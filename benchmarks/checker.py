"""The sentence checker: fitted on RAGTruth's train split and generated near misses, and scored on other sets."""

import itertools
import json
import random
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from statistics import median

from answering.answer import Verdict
from answering.check.checker import Checker
from answering.check.findings import Findings
from answering.check.second_judge import second_judge
from answering.check.verdicts import FIT_FILE, Fit, Risk, decide, stored_fits
from answering.reply import Statement, read_reply
from benchmarks import near_misses
from benchmarks.common import arguments, open_quoth, print_header, print_row, read_rows
from benchmarks.score_store import open_remembering
from eval.answers import grounding
from quoth import Quoth

_FITTED_ANSWERS, _SCORED_ANSWERS, _FALSIFIED, _TABLES = 110, 150, 150, 60
_TRUSTWORTHY, _FAIR, _WATCHFUL, _MOST_NEAR_MISSES = 0.98, 0.75, 0.7, 0.025
_INVENTED = {"absent_count", "absent_facts", "entailed", "judged", "shared_pairs"}
_DISTORTED = {"contradicted", "coverage", "entailed", "faults", "judged", "negation_differs", "shared_pairs"}
# The scores that each way of checking does without. Outside English there is no entailment model.
_WAYS = {"full": set[str](), "light": {"judged"}, "other languages": {"entailed", "contradicted", "negation_differs"}}

_DECIDED = (Verdict.SUPPORTED, Verdict.UNSUPPORTED)

Labelled = list[tuple[Findings, bool]]  # True for a false one


def ragtruth(
    quoth: Quoth, data: Path, split: str, count: int
) -> tuple[list[grounding.LabelledAnswer], list[grounding.Claim]]:
    answers = random.Random(0).sample(grounding.read_answers(data / "ragtruth-qa", split, []), count)
    return answers, grounding.examine(quoth.home.models, answers, second_judge(quoth.home.models, quoth.settings))


def generated(
    quoth: Quoth, data: Path, answers: list[grounding.LabelledAnswer], claims: list[grounding.Claim]
) -> Labelled:
    rng, samples = random.Random(0), []
    for claim in claims:
        answer = answers[claim.answer]
        if not claim.is_unsupported and (text := near_misses.falsified(claim.text, " ".join(answer.passages), rng)):
            samples.append(near_misses.Sample(grounding.passages_of(answer), text, True))
    samples = [*rng.sample(samples, _FALSIFIED), *near_misses.from_tables(data / "sheets" / "docs", _TABLES, rng)]
    judge = second_judge(quoth.home.models, quoth.settings)
    found = [
        (Checker(quoth.home.models, "", each.passages, judge).examine(Statement(each.sentence)), each)
        for each in samples
    ]
    return [(findings, each.is_false) for findings, each in found if findings]


def fit(quoth: Quoth, data: Path) -> None:
    answers, claims = ragtruth(quoth, data, "train", _FITTED_ANSWERS)
    made = generated(quoth, data, answers, claims)
    fits = [_fitted(answers, claims, made, unheard) for unheard in _WAYS.values()]
    FIT_FILE.write_text(
        json.dumps([{name: asdict(risk) for name, risk in fit._asdict().items()} for fit in fits], indent=2) + "\n"
    )
    stored_fits.cache_clear()


def _fitted(
    answers: list[grounding.LabelledAnswer], claims: list[grounding.Claim], made: Labelled, unheard: set[str]
) -> Fit:
    labelled = [(claim.findings, claim.is_unsupported) for claim in claims]
    true = [pair for pair in labelled if not pair[1]]
    fitted = Fit(_risk(labelled, _INVENTED - unheard), _risk([*true, *made], _DISTORTED - unheard))

    def measured(candidate: Fit) -> dict[str, float]:
        metrics = grounding.measure(answers, claims, [decide(claim.findings, [candidate])[0] for claim in claims])
        misses = [decide(findings, [candidate])[0] for findings, is_false in made if is_false]
        shares = {f"near_misses_{verdict}": misses.count(verdict) / len(misses) for verdict in _DECIDED}
        return {name: value or 0 for name, value in metrics.items()} | shares

    def best(threshold: str, steps: list[float], merit: Callable[[dict[str, float]], tuple[float, ...]]) -> Fit:
        pairs = itertools.product(steps, repeat=2)
        candidates = (
            Fit(*(Risk(**dict(asdict(risk), **{threshold: step})) for risk, step in zip(fitted, pair, strict=True)))
            for pair in pairs
        )
        return max(candidates, key=lambda candidate: merit(measured(candidate)))

    def confirming(found: dict[str, float]) -> tuple[float, ...]:
        is_safe = found["supported_precision"] >= _TRUSTWORTHY and found["near_misses_supported"] <= _MOST_NEAR_MISSES
        return is_safe, found["supported_share"]

    def accusing(found: dict[str, float]) -> tuple[float, ...]:
        nearness = min(found["unsupported_precision"], _FAIR) + min(found["answer_f1"], _WATCHFUL)
        return round(nearness, 2), found["near_misses_unsupported"]

    fitted = best("supported_below", [step / 100 for step in range(2, 41, 2)], confirming)
    fitted = best("unsupported_above", [step / 20 for step in range(8, 20)], accusing)
    print(fitted, measured(fitted))
    return fitted


def _risk(labelled: Labelled, scores: set[str]) -> Risk:
    from sklearn.linear_model import LogisticRegression

    names = sorted(scores)
    heard = [(findings.scores, label) for findings, label in labelled if "judged" in findings.scores]
    features = [[found[name] for name in names] for found, _ in heard]
    model = LogisticRegression(max_iter=1000).fit(features, [label for _, label in heard])
    weights = {name: round(float(weight), 3) for name, weight in zip(names, model.coef_[0], strict=True)}
    return Risk(weights, round(float(model.intercept_[0]), 3))


def _verdict(findings: Findings, way: str) -> Verdict:
    scores = {name: score for name, score in findings.scores.items() if name not in _WAYS[way]}
    return decide(replace(findings, scores=scores))[0]


def near_miss_claims(quoth: Quoth, data: Path) -> None:
    quoth = quoth.collection("claims")
    quoth.ingest(data / "claims" / "docs")
    passages = [each for document, _ in quoth.documents() for each in quoth.scope().passages(document.id)]
    rows, judge = read_rows(data / "claims" / "claims.jsonl"), second_judge(quoth.home.models, quoth.settings)
    found = [
        Checker(quoth.home.models, row["question"], passages, judge).examine(read_reply(row["sentence"])[0])
        for row in rows
    ]
    print_header("claims", "false, supported", "false, unsupported", "true, supported", "true, unsupported")
    for way in _WAYS:
        counts = Counter((row["true"], each and _verdict(each, way)) for row, each in zip(rows, found, strict=True))
        print_row(
            [
                way,
                *(counts[is_true, verdict] for is_true in (False, True) for verdict in _DECIDED),
            ]
        )


def verdicts(quoth: Quoth, data: Path) -> None:
    answers, claims = ragtruth(quoth, data, "test", _SCORED_ANSWERS)
    measured = [
        grounding.measure(answers, claims, [_verdict(claim.findings, way) for claim in claims]) for way in _WAYS
    ]
    print_header(f"ragtruth-qa test, {len(claims)} sentences", *_WAYS)
    for name in measured[0]:
        print_row([name, *(metrics[name] for metrics in measured)])


def speed(_: Quoth, data: Path) -> None:
    """Against the time that the built-in model takes to read the passages and write as many words."""
    answers = grounding.read_answers(data / "ragtruth-qa", "test", [])
    claims = [(answer, [each for each in read_reply(answer.response) if each.is_claim][:5]) for answer in answers]
    writes, checks = [], []
    with open_quoth() as quoth:
        for answer, five in random.Random(1).sample([pair for pair in claims if len(pair[1]) == 5], 5):
            with quoth.home.models.built_in().turn() as model:
                assert model
                prompt = "\n\n".join([*answer.passages, f"{answer.question}\nAnswer at length."])
                began = time.perf_counter()
                list(model.stream([{"role": "user", "content": prompt}], sum(model.count(each.text) for each in five)))
                writes.append(time.perf_counter() - began)
            began = time.perf_counter()
            checker = Checker(
                quoth.home.models,
                answer.question,
                grounding.passages_of(answer),
                second_judge(quoth.home.models, quoth.settings),
            )
            list(map(checker.check, five))
            checks.append(time.perf_counter() - began)
    print(f"\nFive sentences are written in {median(writes):.1f} s, and checked in {median(checks):.1f} s.")


PARTS = {"claims": near_miss_claims, "verdicts": verdicts, "speed": speed}

if __name__ == "__main__":
    folder, wanted = arguments(__doc__, PARTS, on_request=["fit"])
    with open_remembering() as opened:
        for part in wanted:
            (PARTS | {"fit": fit})[part](opened, folder)
