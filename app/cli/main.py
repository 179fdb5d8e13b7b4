"""The `quoth` command. Commands import what they need when they run, which keeps `--help` quick."""

import sys
from typing import Annotated

import typer

from app.cli import (
    documents,
    eval_answers,
    eval_grounding,
    eval_retrieval,
    home,
    questions,
    runs,
    serving,
    tables,
    terminal,
    tokens,
)
from core.errors import QuothError, UsageError, first_line

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command()(documents.ingest)
app.command()(questions.search)
app.command()(questions.ask)
app.command()(tables.tables)
app.command()(tables.sql)
app.command()(serving.serve)
app.command()(serving.mcp)
app.command()(documents.status)
app.command("list")(documents.list_documents)
app.command()(documents.remove)
app.command()(documents.reindex)
app.command()(eval_retrieval.tune)
app.command()(home.backup)
app.command()(home.restore)
app.command("testset")(eval_answers.draft_questions)

evaluate = typer.Typer(no_args_is_help=True, help="Measure search and answers on your own questions.")
app.add_typer(evaluate, name="eval")
evaluate.command()(eval_retrieval.retrieval)
evaluate.command()(eval_answers.answers)
evaluate.command()(eval_grounding.grounding)
evaluate.command("runs")(runs.list_runs)

token = typer.Typer(no_args_is_help=True, help="Decide who may use the chat and the API.")
app.add_typer(token, name="token")
token.command()(tokens.create)
token.command("list")(tokens.list_tokens)
token.command()(tokens.revoke)
token.command()(tokens.off)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"quoth {version('quoth')}")
        raise typer.Exit


@app.callback()
def quoth(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Answers questions from your own documents, and shows the words that each answer rests on."""
    terminal.set_up()


def main() -> None:
    try:
        app(prog_name="quoth")
    except QuothError as error:
        terminal.complain(str(error))
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except OSError as error:
        terminal.complain(f"{first_line(error)}. Check the path, its permissions and the free space.")
        sys.exit(1)
