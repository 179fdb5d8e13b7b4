"""What the first release stored and documented. It wrote the archives itself, and `python.md` is its page."""

import re
import shutil
import tarfile
from pathlib import Path

import pytest

from core.storage.backup import restore
from core.storage.tokens import Grant, Role
from eval.reports.summary import summarise
from eval.runs import list_runs
from quoth import Filters
from quoth.conversations import Conversations
from quoth.feedback import Feedback
from quoth.originals import find_original
from tests.support.files import EXAMPLES, PROJECT, found

HERE = Path(__file__).parent
TOKEN = "quoth_" + "DuQSbwN-keCK5ADfRqIsxZDC2Rsv-SPJJIQJUoeXrOg"  # opens only these archives


@pytest.mark.parametrize("kind", ["home", "backup"])
def test_what_the_release_stored_opens_whole(open_quoth, home, kind):
    if kind == "backup":
        restore(home, HERE / "backup.zip")
    else:
        with tarfile.open(HERE / "home.tar.xz") as archive:
            archive.extractall(home, filter="data")
    quoth = open_quoth()
    assert [each.source for each, _ in quoth.documents()] == ["manuals/pump.md", "note", "uploads/valve.txt"]
    assert found(quoth, "fan") == found(quoth, "fan", mode="dense", k=1) == ["note"]
    assert found(quoth, "colour", Filters(fields={"team": ["red"]}), mode="dense") == ["manuals/pump.md"]
    assert (quoth.search_settings().k, quoth.search_settings().alpha) == (4, 0.3)
    assert quoth.answer_settings().decline_below == 0.35

    assert quoth.home.tokens.admit(TOKEN) == Grant(1, "ann", Role.WRITE, ("default",))
    assert [(each.grant.name, bool(each.revoked)) for each in quoth.home.tokens.every()] == [("ann", 0), ("bob", 1)]
    assert Conversations(quoth).every() == []
    [chat] = (chats := Conversations(quoth, 1)).every()
    valve, pump = chats.exchanges(chat.id).values()
    assert (chat.title, valve.text, pump.text) == ("Colours", "The valve is red. [1]", "It weighs 12 kg. [1]")
    assert find_original(quoth, valve.cited[0]).path.read_bytes() == b"The valve is red."
    ratings = [(each.helpful, each.answers) for each in Feedback(quoth).every()]
    assert ratings == [(True, ["The valve is red."]), (False, ["Twelve kilograms."])]
    [run] = list_runs(home)
    assert summarise(run).estimates["default"]["ndcg@10"].mean == 1


def test_the_tables_that_the_release_stored_are_queried_without_a_new_ingest(open_quoth, home):
    """Its workbook holds 2.4, 4.4 and 3.4 hours, and shows them as whole numbers."""
    with tarfile.open(HERE / "tables.tar.xz") as archive:
        archive.extractall(home, filter="data")
    quoth = open_quoth()
    assert [(each.name, each.rows) for each in quoth.tables()] == [("hours", 3), ("invoices", 3), ("rooms", 2)]
    invoices = quoth.sql("SELECT SUM(amount), MAX(issued), (SELECT SUM(seats) FROM rooms) FROM invoices")
    assert (invoices.rows, invoices.notices) == ([[1475.5, "2024-03-09", 155]], [])
    [notice] = quoth.sql("SELECT SUM(hours) FROM hours").notices
    assert re.search(r"tables/hours\.xlsx.* perhaps rounded.* run `quoth ingest` again", notice)
    results = quoth.search("how many rows and columns has this table", k=6)
    assert (len(results.cards), [hit.passage.chunk.is_card for hit in results.hits]) == (3, [False] * 3)


def test_the_documented_examples_run_unchanged(examples_home, home, monkeypatch, capsys):
    pages = (page.read_text() for page in (HERE / "python.md", PROJECT / "docs" / "python.md"))
    examples = dict.fromkeys(code for page in pages for code in re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    shutil.copytree(EXAMPLES, home.parent / "examples")
    monkeypatch.chdir(home.parent)
    for code in examples:
        exec(code, {})
    printed = capsys.readouterr().out
    assert "examples/errors/x500-e104.md" in printed
    assert "two years" in printed
