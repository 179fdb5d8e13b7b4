"""Backups, and catalogs of every version."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from benchmarks.snapshot import snapshot
from core.catalog import schema
from tests.support.commands import run, run_json
from tests.support.files import found, write


@pytest.mark.parametrize("version", range(1, int(schema.VERSION) + 1))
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
