"""Backups, and catalogs of every version."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from benchmarks.snapshot import snapshot
from core.storage.backup import back_up, restore
from core.storage.catalog import schema
from quoth import QuothError
from quoth.conversations import Conversations
from quoth.originals import with_context
from tests.support.commands import run, run_json
from tests.support.files import found, write, zipped


@pytest.mark.parametrize("version", range(3, int(schema.VERSION) + 1))
def test_a_stored_catalog_of_each_version_opens_whole(open_quoth, home, version):
    home.mkdir()
    with closing(sqlite3.connect(home / "catalog.db")) as connection:
        connection.executescript(Path(__file__).with_name("catalogs").joinpath(f"{version}.sql").read_text())
    quoth = open_quoth()
    [(document, _)] = quoth.documents()
    assert (document.title, document.meta) == ("Pump", {"team": ["red"]})
    for _ in ("as stored", "rebuilt from its blocks"):
        [hit] = quoth.search("What colour is the pump?").hits
        assert (hit.passage.text, hit.passage.chunk.locate().lines) == ("Pump\nThe pump is blue.", (1, 3))
        assert hit.keyword
        assert hit.dense.score > 0.8
        quoth.reindex()


def test_released_chats_and_tuned_thresholds_are_migrated(open_quoth, home):
    source = {"source": "docs/pump.md", "quote": "The pump is blue.", "stale": True, "page": 2, "headings": ["Pump"]}
    written = {
        "question": "And its colour?",
        "standalone": "What colour is the pump?",
        "files": ["docs/pump.md"],
        "writer": "llama3.2",
        "statements": [{"text": "It is red.", "verdict": "unsupported", "reason": "No.", "numbers": [1]}],
        "citations": [source],
        "notices": ["A notice."],
        "problem": "It broke off.",
    }
    declined = {"question": "Why?", "declined": True, "nearest": [source, source]}
    tuned = {"search": {"alpha": 0.3}, "answer": {"min_relevance": -100.0, "min_confidence": -20}}
    home.mkdir()
    with closing(sqlite3.connect(home / "catalog.db")) as connection, connection:
        connection.executescript(Path(__file__).with_name("catalogs").joinpath("3.sql").read_text())
        connection.execute("UPDATE collections SET tuned = ?", [json.dumps(tuned)])
        for record in (written, declined):
            connection.execute(
                "INSERT INTO exchanges SELECT NULL, conversation_id, ? FROM exchanges LIMIT 1", [json.dumps(record)]
            )
    quoth = open_quoth()
    chats = Conversations(quoth)
    quoted, by_llm, unanswered = chats.exchanges(chats.every()[0].id).values()
    assert (quoted.text, quoted.writer) == ("The pump is blue. [1]", "quote")
    assert [line.text for line in quoted.cited[0].lines] == ["The pump is blue."]
    assert [line.marked for line in with_context(quoth, quoted.cited[0]).lines] == [None, (0, 17)]
    assert (by_llm.text, by_llm.byline, by_llm.rewritten) == (
        "It is red. [1]",
        "Written by llama3.2.",
        written["standalone"],
    )
    assert (by_llm.files, by_llm.notices, by_llm.problem) == (["docs/pump.md"], ["A notice."], "It broke off.")
    assert (by_llm.sentences[0].reason, by_llm.to_json()["citations"][0]["stale"]) == ("No.", True)
    assert (unanswered.declined, [each.text for each in unanswered.closest]) == (True, ["The pump is blue."] * 2)
    assert (quoth.search_settings().alpha, quoth.answer_settings().decline_below) == (0.3, 0.35)


def test_a_live_home_makes_the_round_trip(quoth, open_quoth, docs, home, tmp_path):
    quoth.ingest(write(docs, {"a.txt": "The pump is blue."}))
    write(home, {"quoth.toml": "search.k = 3"})
    before = snapshot(quoth)
    run("backup", tmp_path / "home.zip")
    assert "exists already" in run("backup", tmp_path / "home.zip", status=1).stderr

    quoth.ingest(write(docs, {"a.txt": "The valve is red."}))
    assert "--force" in run("restore", tmp_path / "home.zip", status=1).stderr
    assert found(quoth, "valve") == ["docs/a.txt"]
    assert run_json("restore", tmp_path / "home.zip", "--force") == {"collections": ["default"]}
    assert snapshot(quoth) == before  # seen by a process that had the old state open

    run("restore", tmp_path / "home.zip", env={"QUOTH_HOME": str(tmp_path / "new")})
    restored = open_quoth(home=tmp_path / "new")
    assert (snapshot(restored), restored.settings.search.k) == (before, 3)


def test_a_backup_mends_a_damaged_catalog_and_a_damaged_backup_harms_nothing(open_quoth, docs, home, tmp_path):
    with open_quoth() as quoth:
        quoth.ingest(write(docs, {"a.txt": "The pump is blue."}))
    run("backup", tmp_path / "home.zip")
    write(tmp_path, {"cut.zip": (tmp_path / "home.zip").read_bytes()[:-100]})
    assert "not a whole Quoth backup" in run("restore", tmp_path / "cut.zip", "--force", status=1).stderr
    assert run_json("search", "pump", "--mode", "keyword")["hits"]
    write(home, {"catalog.db": "rubbish " * 1000})
    run("restore", tmp_path / "home.zip", "--force")
    assert found(open_quoth(), "pump") == ["docs/a.txt"]


def test_a_released_catalog_loses_its_credentials_and_keeps_its_folders_fields(open_quoth, home, docs):
    address = "https://example.com/a.md?v=2&token=hush"
    home.mkdir()
    with closing(sqlite3.connect(home / "catalog.db")) as connection, connection:
        script = Path(__file__).with_name("catalogs").joinpath("3.sql").read_text()
        connection.executescript(script.replace("'/docs", f"'{docs}").replace('"docs/pump.md"', f'"{address}"'))
        connection.execute(
            "INSERT INTO documents SELECT NULL, 1, ?1, ?1, ?1, 'md', '', '', '', 'en', 0, 0, '{}', '{}', '[]', 'No.'",
            [address],
        )
    quoth = open_quoth()
    quoth.ingest(write(docs, {"new.txt": "The valve is red."}))
    assert {each.source: each.meta for each, _ in quoth.documents()} == {
        "docs/new.txt": {"team": ["red"]},
        "https://example.com/a.md?v=2": {},
    }
    assert not [path for path in home.glob("catalog.db*") if b"hush" in path.read_bytes()]


def test_a_restore_brings_back_no_setting_that_would_stop_every_command(
    quoth, open_quoth, docs, home, tmp_path, caplog
):
    quoth.ingest(write(docs, {"a.txt": "The pump is blue."}))
    old = (
        "home = '/old'\nreader = 1\nllm = 2\n[answer]\nmin_relevance = -3\npassages = 2\n[search]\nk = 0\n[gone]\na = 1"
    )
    write(home, {"quoth.toml": old})
    with pytest.raises(QuothError, match=r"It stands in .*quoth\.toml"):
        open_quoth()
    back_up(home, tmp_path / "home.zip")
    restore(tmp_path / "new", tmp_path / "home.zip")
    assert (tmp_path / "new" / "quoth.toml").read_text().split() == ["[answer]", "passages", "=", "2", "[search]"]
    assert "answer.min_relevance was not restored" in caplog.text
    assert found(open_quoth(home=tmp_path / "new"), "pump") == ["docs/a.txt"]


def test_a_full_disk_is_not_taken_for_damage(quoth):
    def fill():
        with quoth.home.catalog.write() as connection:
            connection.exec_driver_sql("PRAGMA max_page_count = 1")
            connection.exec_driver_sql("INSERT INTO identity VALUES (hex(randomblob(100000)))")

    with pytest.raises(QuothError, match="Free some space") as told:
        fill()
    assert "restore" not in str(told.value)


def overwritten(data, at):
    return data[:at] + b"\0" * 200 + data[at + 200 :]


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: overwritten(data, 4096 * 3),
        lambda data: overwritten(data, data.rindex(b"is blue")),
    ],
    ids=["emptied", "a page", "a long value"],
)
def test_a_damaged_catalog_is_neither_backed_up_nor_restored(open_quoth, docs, home, tmp_path, damage):
    with open_quoth() as quoth:
        quoth.ingest(write(docs, {"a.txt": "The pump is blue. " * 2000}))
    damaged = damage((home / "catalog.db").read_bytes())
    write(tmp_path, {"bad.zip": zipped({"catalog.db": damaged}), "sick/catalog.db": damaged})
    with pytest.raises(QuothError, match="nothing changed"):
        restore(home, tmp_path / "bad.zip", replace=True)
    assert found(open_quoth(), "pump")
    with pytest.raises(QuothError, match="no backup was written"):
        back_up(tmp_path / "sick", tmp_path / "sick.zip")
    assert not (tmp_path / "sick.zip").exists()


@pytest.mark.parametrize("left", [{"catalog.db": ""}, {f"uploads/{'a' * 64}": "Kept."}])
def test_a_lost_catalog_does_not_pass_for_a_new_home(open_quoth, home, left):
    write(home, left)
    for _ in range(2):
        with pytest.raises(QuothError, match="empty or missing"):
            open_quoth()


@pytest.mark.parametrize("job", ["back_up(home, folder / 'new.zip')", "restore(home, folder / 'a.zip', replace=True)"])
def test_what_a_killed_backup_or_restore_leaves_goes_with_the_next_removal(quoth, docs, home, tmp_path, job):
    quoth.ingest(write(docs, {"a.txt": "The pump is blue."}))
    back_up(home, tmp_path / "a.zip")
    script = f"""
import os, pathlib
from core.storage import backup
backup.find_damage = lambda _: os._exit(9)
home, folder = pathlib.Path({str(home)!r}), pathlib.Path({str(tmp_path)!r})
backup.{job}
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    assert len(list(tmp_path.rglob("catalog.db"))) == 2
    quoth.remove("a.txt")
    assert list(tmp_path.rglob("catalog.db")) == [home / "catalog.db"]


def test_a_chat_keeps_only_the_quotes_of_a_removed_document(quoth, docs, home):
    notes = "# Pump\n\nThe pump is blue.\n\n" + "It hums. " * 30 + "\n\n## Money\n\nThe quixotrope is in the safe."
    quoth.ingest(write(docs, {"a.md": notes}))
    chats = Conversations(quoth)
    chat = chats.begin("Pump")
    for question in ("What colour is the pump?", "Who won the boat race in Lisbon?"):
        list(chats.ask(chat, question))
    quoth.reindex()
    answered, declined = chats.exchanges(chat).values()
    assert "quixotrope" in with_context(quoth, answered.cited[0]).lines[-1].text
    assert "quixotrope" in declined.closest[0].text
    quoth.remove("a.md")
    assert "The pump is blue." in next(iter(chats.exchanges(chat).values())).text
    assert not [path for path in home.glob("catalog.db*") if b"quixotrope" in path.read_bytes()]
