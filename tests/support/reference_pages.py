"""Writes docs/cli.md and docs/settings.md from the code. A test fails when they have drifted."""

import json

import typer

from app.cli.main import app
from core.config import known_settings
from tests.support.files import PROJECT

CLI_INTRODUCTION = """# Commands

Results go to standard output, and progress and errors to standard error. The exit status is 0 for success, 1 where
something failed, 2 for a wrong call and 130 after Ctrl-C. A declined question is a success. Options stand after the
command's name. [JSON output](json.md) lists the fields of `--json`.
"""

SETTINGS_INTRODUCTION = """# Settings

A flag beats a `QUOTH_*` variable, which beats `quoth.toml` in the home folder (or the file named by `--config`), which
beats what `quoth tune --apply` saved for a collection. An unknown key is an error. A variable that
is plainly no setting, such as Kubernetes' `QUOTH_PORT`, is ignored.
`quoth status` shows the home folder.

```toml
[llm]
model = "llama3.2"
base_url = "http://127.0.0.1:11434/v1"
```

As a variable, a setting is written in capitals with `__` for the dot: `QUOTH_LLM__MODEL`, `QUOTH_HOME`.

| Setting | Default | Meaning |
|---|---|---|
"""

SETTINGS_END = """
`judge.*` has the same keys as `llm.*`. It names a second model, which [scores answers](evaluation.md).
"""


def commands(group, name):
    for word, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{name} {word}")
        else:
            yield f"{name} {word}", command


def cli_page():
    sections = [CLI_INTRODUCTION]
    for name, command in commands(typer.main.get_command(app), "quoth"):
        context = command.context_class(command, info_name=name, terminal_width=116, max_content_width=116)
        sections.append(f"## {name}\n\n```\n{command.get_help(context)}\n```\n")
    return "\n".join(sections)


def settings_page():
    rows = []
    for name, field in known_settings():
        if name.startswith("judge."):
            continue
        default = "" if field.default_factory or field.default is None else f"`{json.dumps(field.default)}`"
        rows.append(f"| `{name}` | {default} | {field.description} |\n")
    return SETTINGS_INTRODUCTION + "".join(rows) + SETTINGS_END


PAGES = {"cli.md": cli_page, "settings.md": settings_page}

if __name__ == "__main__":
    for page, make in PAGES.items():
        (PROJECT / "docs" / page).write_text(make())
