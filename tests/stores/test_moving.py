"""Uploads outside the home, and backups from and into each catalog."""

import os
import sys
import tomllib
from subprocess import check_output

import pytest
from sqlalchemy import select

from benchmarks.snapshot import snapshot
from core.storage.backup import back_up, restore
from core.storage.catalog import schema
from quoth import Quoth, QuothError, load_settings
from quoth.conversations import Conversations
from quoth.feedback import Feedback
from quoth.originals import State, find_original
from tests.support.commands import run, run_json
from tests.support.files import found, write
from tests.support.stores import add, hits, upload
from tests.support.tables import stock

PUMP = b"The pump is blue."


def cite(quoth):
    chat = Conversations(quoth).begin("Pump\0")
    list(Conversations(quoth).ask(chat, "What colour is the pump?"))
    [(number, exchange)] = Conversations(quoth).exchanges(chat).items()
    Feedback(quoth).approve(number)
    return exchange.cited[0]


def rows(quoth):
    tables = [table for table in schema.metadata.sorted_tables if table is not schema.identity]
    with quoth.home.catalog.read() as connection:
        return {table.name: connection.execute(select(table).order_by(*table.primary_key)).all() for table in tables}


def test_a_home_moves_from_sqlite_to_postgres_and_back(quoth, open_quoth, open_host, home, tmp_path):
    assert not upload(quoth, pump=PUMP)
    add(quoth, gone="The fan is grey.")
    quoth.remove("gone")
    citation = cite(quoth)
    write(home, {"quoth.toml": "search.k = 3"})
    back_up(home, tmp_path / "sqlite.zip")

    storage = open_host("server").settings.catalog
    places = {"url": storage.url.get_secret_value(), "uploads": storage.uploads.get_secret_value()}
    write(tmp_path / "server", {"quoth.toml": '[catalog]\nurl = "{url}"\nuploads = "{uploads}"'.format(**places)})
    server = {"QUOTH_HOME": str(tmp_path / "server")}
    assert run_json("restore", tmp_path / "sqlite.zip", "--force", env=os.environ | server) == {
        "collections": ["default"]
    }
    assert tomllib.loads((tmp_path / "server/quoth.toml").read_text()) == {"search": {"k": 3}, "catalog": places}
    run("backup", tmp_path / "postgres.zip", env=os.environ | server)
    restore(tmp_path / "laptop", tmp_path / "postgres.zip")
    laptop = open_quoth(home=tmp_path / "laptop")
    assert (laptop.settings.catalog.url, laptop.settings.search.k) == (None, 3)

    for moved in (open_host("other"), laptop):
        assert (rows(moved), snapshot(moved)) == (rows(quoth), snapshot(quoth))
        assert find_original(moved, citation).path.read_bytes() == PUMP
        add(moved, new="The valve is red.")
        assert moved.search("valve", mode="keyword").hits[0].passage.id == 3  # 2 was that of the fan


def test_a_restore_lets_in_nobody_who_was_kept_out(open_quoth, catalog_settings, home, tmp_path):
    quoth = open_quoth(catalog=catalog_settings)
    tokens, storage = quoth.home.tokens, quoth.settings.catalog
    back_up(home, tmp_path / "open.zip", storage)
    kept, leaked = tokens.create("kept"), tokens.create("leaked")
    back_up(home, tmp_path / "locked.zip", storage)
    tokens.revoke("leaked")

    for backup, admits_kept in (("locked.zip", True), ("open.zip", False), ("locked.zip", True)):
        restore(home, tmp_path / backup, storage, replace=True)
        assert (tokens.admit(""), tokens.admit(leaked), bool(tokens.admit(kept))) == (None, None, admits_kept)


def test_a_restore_over_postgres_is_whole_or_nothing_and_reaches_every_host(open_host, tmp_path):
    one, other = open_host("one"), open_host("other")
    home, storage = one.settings.home, one.settings.catalog
    assert not upload(one, pump=PUMP)
    before = hits(other, "pump")
    back_up(home, tmp_path / "all.zip", storage)
    add(one, valve="The valve is red.")
    with pytest.raises(QuothError, match="holds collections"):
        restore(home, tmp_path / "all.zip", storage)
    with one.home.catalog.write() as connection:
        connection.exec_driver_sql("ALTER TABLE chunks ADD CONSTRAINT broken CHECK (1 / (id - id) = 1) NOT VALID")
    with pytest.raises(QuothError, match="division by zero"):
        restore(home, tmp_path / "all.zip", storage, replace=True)
    assert found(other, "valve") == ["valve"]
    with one.home.catalog.write() as connection:
        connection.exec_driver_sql("ALTER TABLE chunks DROP CONSTRAINT broken")
    restore(home, tmp_path / "all.zip", storage, replace=True)
    assert hits(other, "pump") == before


def test_fsspec_keeps_the_uploads_of_two_catalogs_apart(open_quoth, tmp_path, caplog):
    catalog = {"uploads": (tmp_path / "bucket").as_uri()}
    one, other = (open_quoth(home=tmp_path / name, catalog=catalog) for name in ("one", "other"))
    assert not upload(one, pump=PUMP)
    back_up(one.settings.home, tmp_path / "one.zip", one.settings.catalog)
    restore(other.settings.home, tmp_path / "one.zip", other.settings.catalog)
    citation = cite(other)
    one.remove_collection()
    [kept] = tmp_path.glob("bucket/*/*")
    assert find_original(other, citation) == find_original(other, citation)
    assert find_original(other, citation).path.read_bytes() == PUMP
    kept.unlink()
    assert find_original(other, citation).state == State.MISSING
    back_up(other.settings.home, tmp_path / "other.zip", other.settings.catalog)
    assert caplog.messages == ["The backup has the text but not the file of 1 upload. Check catalog.uploads."]


def test_another_catalog_in_the_same_home_erases_no_upload(quoth, open_quoth, database):
    assert not upload(quoth, pump=PUMP)
    open_quoth(catalog={"url": database}).home.erase_deleted()
    assert find_original(quoth, cite(quoth)).state == State.SAME


def test_an_upload_waits_while_its_store_cannot_be_used(open_quoth, tmp_path):
    problem = upload(open_quoth(catalog={"uploads": "nosuch://me:sesame@host/bucket?key=sesame"}), pump=PUMP)
    assert problem.startswith("Cannot use nosuch://host/bucket for uploads: Protocol not known")
    assert "sesame" not in problem
    quoth = open_quoth(catalog={"uploads": str(tmp_path / "share")})
    assert "Check that the folder exists" in upload(quoth)
    (tmp_path / "share").mkdir()
    assert not upload(quoth)
    assert found(quoth, "pump") == ["uploads/pump.txt"]


def test_the_embedded_default_imports_no_server_library():
    script = (
        "import sys, quoth, core.storage.backup, quoth.originals; q = quoth.Quoth(); q.home.erase_deleted(); "
        "print(sorted({'qdrant_client', 'psycopg', 'fsspec', 'sqlalchemy'} & set(sys.modules)))"
    )
    assert check_output([sys.executable, "-P", "-c", script], text=True) == "['sqlalchemy']\n"


def test_data_sets_stay_off_the_shared_servers(open_host, stand_in):
    quoth = open_host("one", qdrant={"url": stand_in.url})
    add(Quoth(quoth.home.scratch()), a="The pump is blue.")
    assert (quoth.status(), stand_in.requests) == ([], [])


def test_a_table_is_computed_after_a_backup_is_restored_into_either_catalog(
    scripted, quoth, open_quoth, catalog_settings, home, docs, tmp_path
):
    quoth.ingest(write(docs, {"stock.csv": stock()}))
    back_up(home, tmp_path / "backup.zip")
    (docs / "stock.csv").unlink()
    places = {"home": tmp_path / "new", "catalog": catalog_settings}
    restore(tmp_path / "new", tmp_path / "backup.zip", load_settings(**places).catalog)
    scripted.query = "SELECT SUM(quantity) FROM stock;"
    assert "135,450" in open_quoth(**places, answer={"decline_below": 0}).ask("What is the total quantity?").text
