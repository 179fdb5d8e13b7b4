"""What the evaluation commands share: their options, their tables and the gate."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from app.cli import terminal
from app.cli.options import Config, Json

if TYPE_CHECKING:
    from eval.reports.summary import Summary
    from eval.runs import Run

DATASET = Argument(metavar="DATASET", help="A BEIR folder, or a CSV or JSON Lines file.")
DatasetPath = Annotated[Path, DATASET]
Split = Annotated[str | None, Option(help="The split of a BEIR folder. By default test, else dev.")]
Limit = Annotated[int | None, Option(min=1, help="Ask a fixed sample of this many questions.")]
Out = Annotated[Path | None, Option(file_okay=False, metavar="DIR", help="Also write the results here.")]
FailUnder = Annotated[list[str] | None, Option(metavar="[METRIC=]VALUE", help="Exit with 1 under this mean.")]
Baseline = Annotated[str | None, Option(metavar="RUN", help="Exit with 1 if significantly worse than this run.")]

_PROBLEMS_SHOWN = 20


class Conclusion:
    """Made before an evaluation, so that a wrong option is told before the wait and not after it."""

    def __init__(self, home: Path, out: Out, fail_under: FailUnder, baseline: Baseline) -> None:
        from eval.reports.summary import parse_floors
        from eval.runs import load_run

        self._home, self._out = home, out
        self._floors = parse_floors(fail_under or ())
        self._baseline = load_run(home, baseline) if baseline else None
        if out:
            out.mkdir(parents=True, exist_ok=True)

    def draw(self, run: "Run", as_json: bool) -> None:
        """Keeps the run, shows it, and exits with 1 if it fails the gate."""
        from eval.reports.pages import keep
        from eval.reports.summary import gate, summarise

        summary = summarise(run, self._baseline)
        report = keep(summary, self._home, self._out)
        failures = gate(summary, self._floors, self._baseline)
        show_problems(run.problems)
        if as_json:
            terminal.print_json(summary.to_json() | {"report": str(report), "failures": failures})
        else:
            _show(summary)
            terminal.say(f"\nRun {run.id}. Report: {report}")
        for failure in failures:
            terminal.complain(failure)
        raise Exit(1 if failures else 0)


def show_problems(problems: list[str]) -> None:
    for problem in problems[:_PROBLEMS_SHOWN]:
        terminal.note(problem, "yellow")
    if len(problems) > _PROBLEMS_SHOWN:
        terminal.note(f"There are {len(problems) - _PROBLEMS_SHOWN} more; --json lists them.", "yellow")


def list_runs(as_json: Json = False, config: Config = None) -> None:
    """List the runs that are kept, newest first."""
    from statistics import fmean

    from eval import runs
    from quoth import load_settings

    rows = []
    for run in runs.list_runs(load_settings(config).home):
        scores = run.scores.get(runs.DEFAULT, {}).get(run.headline)
        mean = round(fmean(scores.values()), 4) if scores else None
        rows.append({"run": run.id, "kind": run.kind, "dataset": run.dataset, "metric": run.headline, "mean": mean})
    if as_json:
        terminal.print_json({"runs": rows})
    else:
        terminal.print_table(["Run", "Kind", "Data set", "Metric", "Mean"], [list(row.values()) for row in rows])


def _show_grades(summary: "Summary") -> None:
    terminal.say(f"{summary.tally}\n", "bold")
    if missed := summary.missed:
        rows = [(q["id"], q["grade"], q["text"], q["given"][:200], q["wanted"][:200]) for q in missed]
        terminal.print_table(["id", "", "question", "answer", "expected"], rows)
        terminal.say("")


def _show(summary: "Summary") -> None:
    from eval.reports.metric_names import plain_name

    run, systems = summary.run, list(summary.estimates)
    if summary.tally:
        _show_grades(summary)

    def cell(system: str, metric: str) -> str:
        if not (found := summary.estimates[system].get(metric)):
            return "-"
        digits = 1 if found.high > 1 else 3
        return f"{found.mean:.{digits}f} ±{(found.high - found.low) / 2:.{digits}f}"

    def named(metric: str) -> str:
        return f"{plain_name(metric)}\n  {metric}" if run.kind == "answers" else metric

    def unscored(metric: str) -> list[str]:
        reasons = run.unscored.get(metric, {}).items()
        return [", ".join(f"{count} {reason}" for reason, count in reasons)] if run.unscored else []

    terminal.say(f"{run.dataset}: {len(run.questions)} questions; ± is half of a 95% interval.\n")
    terminal.print_table(
        ["", *systems, *["not scored"] * bool(run.unscored)],
        [[named(metric), *(cell(each, metric) for each in systems), *unscored(metric)] for metric in summary.metrics],
    )
    if summary.comparisons:
        terminal.say(f"\n{summary.compared} against {summary.baseline}", "bold")
        terminal.print_table(
            ["", "difference", "p", "wins", "losses"],
            [(name, f"{c.difference:+.3f}", f"{c.p:.3f}", c.wins, c.losses) for name, c in summary.comparisons.items()],
        )
    terminal.say(f"\n{run.headline} by kind of question", "bold")
    terminal.print_table(
        ["", "questions", *systems],
        [
            (kind, means["count"], *(f"{means[name]:.3f}" for name in systems))
            for kind, means in summary.by_kind.items()
        ],
    )
    if summary.worst and not summary.tally:
        terminal.say("\nThe worst questions", "bold")
        terminal.print_table(
            ["id", "score", ""], [(q["id"], f"{q['score']:.2f}", q["text"]) for q in summary.worst[:5]]
        )
    for note in run.notes:
        terminal.say(f"\n{note}")
