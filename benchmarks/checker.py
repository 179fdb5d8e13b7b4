"""The sentence checker on RAGTruth: fitted on its train split and scored on its test split."""

import json
import random
import time
from dataclasses import asdict, replace
from pathlib import Path
from statistics import median

import regex

from answering.answer import Verdict
from answering.check.facts import facts_in
from answering.check.verdicts import FIT_FILE, Fit, decide, stored_fit
from answering.reply import Statement, read_reply
from benchmarks.common import arguments, open_quoth, print_header, print_row
from benchmarks.score_store import open_remembering
from eval import grounding
from eval.datasets import load_dataset
from quoth import Quoth

_TRUSTWORTHY, _MORE_RIGHT_THAN_WRONG = 0.98, 0.55
_STRANGERS = ["Lisbon", "Henderson", "Toyota", "Norway", "Maria", "Chicago", "Siemens"]


def fit(quoth: Quoth, data: Path) -> None:
    from sklearn.linear_model import LogisticRegression

    answers = grounding.read_answers(data / "ragtruth-qa", "train", [])
    claims = grounding.examine(quoth.workspace, answers)
    names = list(claims[0].findings.features)
    features = [list(claim.findings.features.values()) for claim in claims]
    model = LogisticRegression(max_iter=1000).fit(features, [claim.is_unsupported for claim in claims])
    weights = {name: round(float(weight), 3) for name, weight in zip(names, model.coef_[0], strict=True)}
    fitted = Fit(weights, round(float(model.intercept_[0]), 3), 0, 1)

    def score(candidate: Fit, metric: str) -> float:
        return (
            grounding.measure(answers, claims, [decide(claim.findings, candidate)[0] for claim in claims])[metric] or 0
        )

    lines = [step / 100 for step in range(1, 100)]
    lenient = [replace(fitted, supported_below=line / 4) for line in lines]
    fitted = [each for each in lenient if score(each, "supported_precision") >= _TRUSTWORTHY][-1]
    accusing = [replace(fitted, unsupported_above=line) for line in lines]
    fair = [each for each in accusing if score(each, "unsupported_precision") >= _MORE_RIGHT_THAN_WRONG]
    fitted = max(fair, key=lambda each: score(each, "answer_f1"))
    FIT_FILE.write_text(json.dumps(asdict(fitted), indent=2) + "\n")
    stored_fit.cache_clear()
    print(fitted, grounding.measure(answers, claims, [decide(claim.findings, fitted)[0] for claim in claims]))


def ragtruth(quoth: Quoth, data: Path) -> None:
    answers = grounding.read_answers(data / "ragtruth-qa", "test", [])
    claims = grounding.examine(quoth.workspace, answers)
    print_header(f"ragtruth-qa test, {len(claims)} sentences", "")
    verdicts = [decide(claim.findings, stored_fit())[0] for claim in claims]
    for row in grounding.measure(answers, claims, verdicts).items():
        print_row(row)
    rng = random.Random(0)
    changed = [(claim, text) for claim in claims if not claim.is_unsupported and (text := falsify(claim.text, rng))]
    passed = sum(
        grounding.checker_for(quoth.workspace, answers[claim.answer]).check(Statement(text)).sentence.verdict
        is Verdict.SUPPORTED
        for claim, text in rng.sample(changed, 200)
    )
    print_row(["not supported, of 200 true sentences with one fact changed", 1 - passed / 200])


def falsify(sentence: str, rng: random.Random) -> str | None:
    """Small steps, so that the new number often stands elsewhere in the passages."""
    facts = facts_in(regex.sub(r"(?i)(passage|step)s? [\d, &and]+", "", sentence), names=True)
    if not (facts := [fact for fact in facts if fact.accuses]):
        return None
    fact = rng.choice(facts)
    if regex.search(r"\d", fact.text):
        other = regex.sub(r"\d+", lambda digits: str(int(digits[0]) + rng.choice([1, 2, 5])), fact.text, count=1)
    else:
        other = ("April" if fact.key != "april" else "June") if fact.is_figure else rng.choice(_STRANGERS)
    changed = regex.sub(rf"(?<![\w.]|(?i:passage|step) ){regex.escape(fact.text)}", other, sentence, count=1)
    return changed if changed != sentence else None


def speed(_: Quoth, data: Path) -> None:
    with open_quoth() as quoth:
        searched = load_dataset(quoth, data / "scifact", limit=31)
        searches, checks = [], []
        answers = grounding.read_answers(data / "ragtruth-qa", "test", [])
        claims = [[each for each in read_reply(answer.response) if each.is_claim] for answer in answers]
        long_enough = [(answer, own[:5]) for answer, own in zip(answers, claims, strict=True) if len(own) >= 5]
        for question, (answer, five) in zip(searched.questions, random.Random(0).sample(long_enough, 31), strict=True):
            began = time.perf_counter()
            searched.quoth.search(question.text)
            searches.append(time.perf_counter() - began)
            began = time.perf_counter()
            list(map(grounding.checker_for(quoth.workspace, answer).check, five))
            checks.append(time.perf_counter() - began)
    print(f"\nFive sentences: {median(checks) * 1000:.0f} ms. A reranked search: {median(searches) * 1000:.0f} ms.")


PARTS = {"verdicts": ragtruth, "speed": speed}

if __name__ == "__main__":
    folder, wanted = arguments(__doc__, PARTS, on_request=["fit"])
    with open_remembering() as opened:
        for part in wanted:
            (PARTS | {"fit": fit})[part](opened, folder)
