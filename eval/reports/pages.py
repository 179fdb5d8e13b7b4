"""One self-contained HTML page for a run or a tuning: no script, and nothing to fetch."""

import json
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from eval.reports.summary import Summary
from eval.runs import run_folder, save_run
from eval.tuning.search import Tuning

_TEMPLATES = Environment(
    loader=PackageLoader("eval.reports"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
)


def keep(summary: Summary, home: Path, out: Path | None = None) -> Path:
    """Stores the run with its report in the home, and in `out` too. Returns the report's path."""
    page = _TEMPLATES.get_template("run.html").render(summary=summary, run=summary.run)
    for folder in filter(None, [run_folder(home, summary.run.id), out]):
        save_run(summary.run, folder)
        (folder / "summary.json").write_text(json.dumps(summary.to_json(), indent=1), encoding="utf-8")
        (folder / "report.html").write_text(page, encoding="utf-8", errors="replace")
    return folder / "report.html"


def keep_tuning(tuning: Tuning, home: Path, out: Path | None = None) -> Path:
    """Only the latest plot is kept, since what matters of a tuning is in the settings."""
    page = (out or home) / "tuning.html"
    page.parent.mkdir(parents=True, exist_ok=True)
    page.write_text(_TEMPLATES.get_template("tuning.html").render(tuning=tuning), encoding="utf-8", errors="replace")
    return page
