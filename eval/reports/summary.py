"""What a run comes to: means with intervals, comparisons, weak spots, and the verdict of a gate."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any

from core.errors import UsageError
from core.text.words import counted
from eval.answers.cases import Grade
from eval.runs import DEFAULT, Run
from eval.statistics import SIGNIFICANCE, Comparison, Estimate, compare, estimate

_WORST = 10


@dataclass(frozen=True)
class Summary:
    run: Run
    estimates: dict[str, dict[str, Estimate]]  # by system, then by metric
    baseline: str
    comparisons: dict[str, Comparison]  # by system, on the headline metric
    by_kind: dict[str, dict[str, float]]  # by kind of question: its "count", and each system's headline mean
    worst: list[dict[str, Any]]
    compared: str  # the metric of the comparisons

    @property
    def grades(self) -> dict[str, int]:
        """How many answers got each. Empty for a run that graded none."""
        counts = Counter(question.get("grade") for question in self.run.questions.values())
        return {} if None in counts else {grade.value: counts[grade] for grade in Grade}

    @property
    def tally(self) -> str:
        always = (Grade.RIGHT, Grade.WRONG, Grade.DECLINED, Grade.RIGHTLY_DECLINED)
        counts = ", ".join(f"{count} {grade}" for grade, count in self.grades.items() if count or grade in always)
        return f"Of {counted(len(self.run.questions), 'question')}: {counts}." if counts else ""

    @property
    def missed(self) -> list[dict[str, Any]]:
        """The wrong ones first."""
        return self.graded(Grade.WRONG) + self.graded(Grade.DECLINED, Grade.FAILED)

    def graded(self, *grades: str) -> list[dict[str, Any]]:
        return [{"id": key, **each} for key, each in self.run.questions.items() if each.get("grade") in grades]

    @property
    def metrics(self) -> list[str]:
        return list(dict.fromkeys([*self.estimates[DEFAULT], *self.run.unscored]))

    def to_json(self) -> dict[str, Any]:
        run, systems = self.run, self.estimates.items()
        return {
            "run": run.id,
            "dataset": run.dataset,
            "questions": len(run.questions),
            "grades": self.grades,
            "wrong": [each["id"] for each in self.graded(Grade.WRONG)],
            "metrics": {system: {name: each.mean for name, each in found.items()} for system, found in systems},
            "intervals": {system: {name: asdict(each) for name, each in found.items()} for system, found in systems},
            "unscored": run.unscored,
            "headline": run.headline,
            "baseline": self.baseline,
            "comparisons": {system: asdict(each) for system, each in self.comparisons.items()},
            "by_kind": self.by_kind,
            "worst": self.worst,
            "notes": run.notes,
            "problems": run.problems,
        }


def summarise(run: Run, baseline: Run | None = None) -> Summary:
    """Systems are compared with the baseline run's default, or else with this run's keyword search."""
    systems = {DEFAULT: {}} if not run.scores else run.scores
    estimates = {
        system: {metric: estimate(list(scores.values())) for metric, scores in metrics.items()}
        for system, metrics in systems.items()
    }
    headline = {system: metrics.get(run.headline, {}) for system, metrics in systems.items()}
    name = f"run {baseline.id}" if baseline else "keyword"
    earlier = baseline.scores.get(DEFAULT, {}) if baseline else {}
    compared = baseline.headline if baseline and baseline.kind == run.kind == "answers" else run.headline
    compared = run.headline if run.headline in earlier else compared
    reference = earlier.get(compared, {}) if baseline else headline.get(name, {})
    comparisons = {
        system: comparison
        for system, metrics in systems.items()
        if system != name and (comparison := compare(metrics.get(compared, {}), reference))
    }
    by_kind = {}
    for kind in sorted({run.questions[key]["kind"] for key in headline[DEFAULT]}):
        keys = [key for key in headline[DEFAULT] if run.questions[key]["kind"] == kind]
        means = {system: fmean(scores[key] for key in keys) for system, scores in headline.items()}
        by_kind[kind] = {"count": len(keys), **means}
    lowest = sorted(headline[DEFAULT].items(), key=lambda item: item[1])[:_WORST]
    worst = [{"id": key, "score": score, **run.questions[key]} for key, score in lowest if score < 1]
    return Summary(run, estimates, name, comparisons, by_kind, worst, compared)


def parse_floors(floors: Sequence[str]) -> dict[str, float]:
    """Each is METRIC=VALUE, or a value alone for the headline metric, whose key is then empty."""
    try:
        parsed = {floor.rpartition("=")[0].strip().lower(): float(floor.rpartition("=")[2]) for floor in floors}
    except ValueError:
        parsed = {"": -1}
    if not all(0 <= value <= 1 for value in parsed.values()):
        raise UsageError("--fail-under takes a number from 0 to 1, or METRIC=NUMBER such as recall@10=0.8.")
    return parsed


def gate(summary: Summary, floors: dict[str, float], baseline: Run | None) -> list[str]:
    """Why the default system fails the gate. A metric that was not measured cannot pass."""
    run = summary.run
    failures = list(run.gaps) if floors or baseline else []
    for metric, floor in floors.items():
        found = summary.estimates[DEFAULT].get(metric or run.headline)
        if found is None:
            measured = ", ".join(summary.estimates[DEFAULT])
            failures.append(f"{metric or run.headline} was not measured. These were: {measured}.")
        elif found.mean < floor:
            failures.append(f"{metric or run.headline} is {found.mean:.4f}, under {floor:g}.")
    if baseline:
        change = summary.comparisons.get(DEFAULT)
        if change is None:
            failures.append(f"Run {baseline.id} has no {summary.compared} for any of these questions.")
        elif change.difference < 0 and change.p < SIGNIFICANCE:
            fall = f"{-change.difference:.4f} under run {baseline.id}"
            failures.append(f"{summary.compared} is {fall} (p = {change.p:.3f}).")
    return failures
