"""Several hosts, each with a home of its own, on one PostgreSQL."""

import threading
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from quoth import QuothError
from quoth.conversations import Conversations
from quoth.originals import State, find_original
from tests.support.commands import start
from tests.support.files import found
from tests.support.postgres import PASSWORD, free_port
from tests.support.qdrant_server import WRITE
from tests.support.stores import add, hits, points, upload, wait_until


@pytest.fixture(params=["an Edge index each", "one Qdrant server"])
def hosts(request, open_host):
    qdrant = {"url": request.getfixturevalue("stand_in").url} if "server" in request.param else {}
    return open_host("one", qdrant=qdrant), open_host("other", qdrant=qdrant)


def test_two_hosts_give_the_same_answers_after_an_upload_to_one(hosts, tmp_path):
    one, other = hosts
    add(other, valve="The valve is red.")
    assert not upload(one, pump=b"The pump is blue.")
    question = "What colour is the pump?"
    assert hits(one, question) == hits(other, question)
    assert one.ask(question).to_json() == other.ask(question).to_json()
    chat = Conversations(one).begin(question)
    list(Conversations(one).ask(chat, question))
    [exchange] = Conversations(other).exchanges(chat).values()
    original = find_original(other, exchange.cited[0])
    assert (original.state, original.path.read_bytes()) == (State.SAME, b"The pump is blue.")
    other.remove("pump.txt")
    assert (found(one, "pump"), points(one), list(tmp_path.glob("shared/*/*"))) == ([], 1, [])


def test_a_reindex_keeps_other_hosts_out_and_reaches_them(hosts, tmp_path):
    one, other = hosts
    add(one, a="The pump is blue.")

    def meanwhile(*_):
        assert found(other, "pump") == ["a"]
        with pytest.raises(QuothError, match="being reindexed already"):
            other.reindex()

    one.reindex(meanwhile)
    assert hits(other, "pump") == hits(one, "pump")
    assert not list(tmp_path.glob("*/indexes/1"))


def test_a_reindex_that_has_lost_its_lock_makes_no_chunk_twice(open_host, postgres):
    one, other = open_host("one"), open_host("other")
    add(one, a="The pump is blue.", b="The valve is red.")

    def take_over(stage, done, total):
        if (stage, done) == ("Chunking", 1):
            postgres.administer("SELECT pg_terminate_backend(pid, 9000) FROM pg_locks WHERE locktype = 'advisory'")
            other.reindex()

    with pytest.raises(QuothError, match="Cannot use postgresql"):
        one.reindex(take_over)
    assert points(one) == 2


def test_no_change_is_missed_when_a_later_transaction_is_ready_first(hosts, postgres):
    one, other = hosts
    add(one, a="The pump is blue.", b="The valve is red.", c="The fan is grey.")
    slow, quick, _ = (document.id for document, _ in one.documents())

    def remove_quickly():
        other.resolve().documents.remove([quick])

    with ThreadPoolExecutor() as threads:
        with one.home.catalog.write():
            one.resolve().documents.remove([slow])  # has the lower number in the log
            later = threads.submit(remove_quickly)
            wait_until(lambda: later.done() or postgres.administer("SELECT 1 FROM pg_locks WHERE NOT granted"))
            points(other)  # moves the cursor as far as it can go
        later.result()
    assert points(other) == points(one) == 1


def test_hosts_that_write_and_search_at_once_end_with_the_same_index(hosts):
    add(hosts[0], first="The pump is blue.")

    def work(number):
        for turn in range(3):
            add(
                hosts[number % 2], **{f"d{number}": f"Pump {number} has mark t{turn}.", "both": f"Pump {number}{turn}."}
            )
            assert f"d{number}" in found(hosts[1 - number % 2], f"t{turn}")

    with ThreadPoolExecutor() as threads:
        list(threads.map(work, range(4)))
    assert points(hosts[0]) == points(hosts[1]) == 6
    assert hits(hosts[0], "pump") == hits(hosts[1], "pump")
    assert len(found(hosts[0], "pump", mode="dense")) == 6


def test_one_host_applies_a_change_to_the_server_and_all_share_its_cursor(open_host, stand_in):
    hosts = [open_host(f"host{number}", qdrant={"url": stand_in.url}) for number in range(3)]
    hosts[0].ingest_texts([])
    add(open_host("without-server"), a="The pump is blue.")
    stand_in.requests.clear()
    together = threading.Barrier(6)

    def search(host):
        together.wait()
        return found(host, "pump")

    with ThreadPoolExecutor(6) as threads:
        assert list(threads.map(search, hosts * 2)) == [["a"]] * 6
    point, cursor = (request.body["points"][0]["payload"] for request in stand_in.received(WRITE))
    assert (point, cursor) == ({"document": 1}, {"cursor": hosts[0].resolve().generation.log_end()[1]})


def test_broken_connections_lose_nothing_and_mend_themselves(open_host, postgres):
    quoth = open_host("one")
    add(quoth, a="The pump is blue.")
    [(document, _)] = quoth.documents()
    with pytest.raises(QuothError, match="Check that the server is running"):  # noqa: PT012, SIM117
        with quoth.home.catalog.exclusive("job"), quoth.home.catalog.write():
            quoth.resolve().documents.remove([document.id])
            postgres.administer("SELECT pg_terminate_backend(pid, 9000) FROM pg_stat_activity WHERE usename = 'quoth'")
    with quoth.home.catalog.exclusive("job", seconds=0):
        assert found(quoth, "pump") == ["a"]


def test_hosts_that_start_together_make_the_tables_once_and_say_where_data_is(database, tmp_path, monkeypatch):
    monkeypatch.setenv("QUOTH_CATALOG__URL", database)
    started = []
    for name in ("one", "other"):
        monkeypatch.setenv("QUOTH_HOME", str(tmp_path / name))
        started.append(start("status"))
    for process in started:
        output, errors = process.communicate(timeout=120)
        assert (process.returncode, errors) == (0, "")
        assert f"Catalog: postgresql://{database.partition('@')[2]}\n" in output
        assert "Nothing leaves" not in output
    assert not list(tmp_path.rglob("catalog.db"))


def test_a_database_that_cannot_be_used_is_told_without_the_password(open_quoth, postgres, database):
    def complaint(url):
        with pytest.raises(QuothError) as failure:
            open_quoth(catalog={"url": url})
        assert "sesame" not in str(failure.value)
        assert "\n" not in str(failure.value)
        return str(failure.value)

    assert "password authentication failed" in complaint(database.replace(PASSWORD, "sesame-wrong"))
    assert "Connection refused" in complaint(f"postgresql://127.0.0.1:{free_port()}/quoth?password=sesame")
    assert '"absent" does not exist' in complaint(postgres.url("absent"))
    assert "the database's owner" in complaint(postgres.url("postgres"))
    postgres.administer("CREATE DATABASE latin TEMPLATE template0 ENCODING LATIN1")
    assert "ENCODING 'UTF8'" in complaint(postgres.url("latin"))
    for wrong in ("postgresql://me:open@sesame@127.0.0.1/db", "postgresql://me:sesame/db", "mysql://me:sesame@db/db"):
        assert "catalog.url is wrong" in complaint(wrong)
    with psycopg.connect(database) as connection:
        connection.execute("CREATE TABLE documents (title text)")
    assert "a database of its own" in complaint(database)
