"""One self-contained HTML page for a run or a tuning: no script, and nothing to fetch."""

import json
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from eval.runs import run_folder, save_run
from eval.summary import Summary

_TEMPLATES = Environment(loader=PackageLoader("eval"), autoescape=True, undefined=StrictUndefined, trim_blocks=True)


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(**values)


def keep(summary: Summary, home: Path, out: Path | None = None) -> Path:
    """Stores the run with its report in the home, and in `out` too. Returns the report's path."""
    page = render("run.html", summary=summary, run=summary.run)
    for folder in filter(None, [run_folder(home, summary.run.id), out]):
        save_run(summary.run, folder)
        (folder / "summary.json").write_text(json.dumps(summary.to_json(), indent=1), encoding="utf-8")
        (folder / "report.html").write_text(page, encoding="utf-8", errors="replace")
    return folder / "report.html"
