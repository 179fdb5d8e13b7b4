"""What goes over the wire to a Qdrant server, and what Quoth makes of its faults."""

import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
import tenacity

from core.storage.backup import back_up, restore
from core.storage.generations import RetiredError
from core.storage.index.shard import Point
from quoth import QuothError
from tests.support.commands import run
from tests.support.files import found
from tests.support.postgres import free_port
from tests.support.qdrant_server import SEARCH, WRITE
from tests.support.stores import add, hits, index_of, points

KEY = "sesame-0815"
TEXTS = {f"d{n}": f"Replace part {n} of the pump." for n in range(4)}


@pytest.fixture
def quoth(open_quoth, stand_in):
    stand_in.key = KEY
    return open_quoth(qdrant={"url": stand_in.url, "api_key": KEY, "shards": 4, "replicas": 3})


def test_a_collection_gets_its_shards_replicas_and_payload_index_and_no_text(quoth, stand_in, home):
    add(quoth, handbook="The pump is blue.")
    [made], [indexed] = stand_in.received("PUT /collections/[^/]+"), stand_in.received("PUT .*/index")
    assert [made.body[key] for key in ("shard_number", "replication_factor", "write_consistency_factor")] == [4, 3, 2]
    assert indexed.body == {"field_name": "document", "field_schema": "integer"}
    assert not [word for word in ("pump", "handbook") if word in str(stand_in.requests)]
    assert not list(home.rglob("shard-*"))


def test_batches_are_bounded_and_wait(quoth, stand_in):
    quoth.ingest_texts([])
    wordy = dict.fromkeys(range(4_000_000_000, 4_000_002_000), 1 / 3)
    stand_in.requests.clear()
    with index_of(quoth).current() as shard:
        shard.write([Point(n, n, {1: 1.0}, None) for n in range(1, 301)], [])
        shard.write([Point(n, n, wordy, None) for n in range(301, 381)], range(1, 301))
        assert shard.count() == 80
    writes = stand_in.received(f"{WRITE}|POST .*/delete")
    assert [len(request.body["points"]) for request in writes] == [256, 44, 74, 6, 256, 44]
    assert all("wait=true" in request.query and request.size < 8_000_000 for request in writes)


def test_a_write_that_lands_late_takes_no_dense_vector_away(quoth, stand_in):
    add(quoth, a="The pump is blue.")
    [keywords_only] = [each for each in stand_in.received(WRITE) if list(each.body["points"][0]["vector"]) == ["bm25"]]
    stand_in.perform(keywords_only)
    assert found(quoth, "pump", mode="dense") == ["a"]


@pytest.mark.parametrize("fault", [429, 503, "drop", "unfinished"])
def test_a_passing_fault_is_ridden_out(quoth, stand_in, fault):
    stand_in.fail(WRITE, fault, times=3, after=1)
    add(quoth, **TEXTS)
    assert stand_in.fault.times == 0
    assert sorted(found(quoth, "pump")) == sorted(found(quoth, "pump", mode="dense")) == list(TEXTS)


def test_waits_grow_and_are_as_long_as_the_server_asks(quoth, stand_in, monkeypatch):
    add(quoth, a="The pump is blue.")
    waits, retrying = [], tenacity.Retrying
    monkeypatch.setattr(tenacity, "Retrying", lambda **options: retrying(sleep=waits.append, **options))
    stand_in.fail(SEARCH, 429, times=4)
    assert found(quoth, "pump") == ["a"]
    assert waits[0] < waits[1] < waits[2] < waits[3]
    stand_in.fail(SEARCH, 429, times=1, headers={"Retry-After": "7"})
    assert (found(quoth, "pump"), waits[4:]) == (["a"], [7])


@pytest.mark.parametrize(
    ("fault", "words"),
    [(429, "too many requests"), (400, r"400: No luck for \*\*\*"), ("drop", "Cannot reach"), (403, "qdrant.api_key")],
)
def test_a_lasting_fault_in_mid_batch_is_told_and_loses_nothing(quoth, stand_in, fault, words):
    add(quoth, a="The valve is red.")
    stand_in.fail(WRITE, fault)
    with pytest.raises(QuothError, match=words) as failure:
        add(quoth, **TEXTS)
    assert KEY not in str(failure.value)
    stand_in.fault = None
    add(quoth, **TEXTS)
    assert (sorted(found(quoth, "pump")), points(quoth)) == (list(TEXTS), 5)


def test_a_silent_server_is_asked_again_and_then_given_up(quoth, open_quoth, stand_in):
    add(quoth, a="The pump is blue.")
    stand_in.fail(SEARCH, "silence")
    with pytest.raises(QuothError, match=r"did not answer in 1 s.*qdrant\.timeout"):
        found(open_quoth(qdrant={"url": stand_in.url, "api_key": KEY, "timeout": 1}), "pump")
    assert len(stand_in.received(SEARCH)) == 2


def test_a_server_that_cannot_be_used_is_told_without_the_key(quoth, open_quoth, stand_in):
    add(quoth, a="The pump is blue.")

    def complaint(url=stand_in.url, api_key=KEY):
        with pytest.raises(QuothError) as failure:
            found(open_quoth(qdrant={"url": url, "api_key": api_key}), "pump")
        assert "sesame" not in str(failure.value)
        return str(failure.value)

    assert "refused the key" in complaint(api_key="sesame-wrong")
    assert "Copy it again" in complaint(api_key="sesame\nwrong")
    assert "Cannot reach Qdrant at http://127" in complaint(f"http://me:sesame@127.0.0.1:{free_port()}")
    assert "qdrant.url is wrong" in complaint("http://127.0.0.1:sesame")
    assert "does not answer as Qdrant does" in complaint(f"{stand_in.url}/dashboard")
    stand_in.fail("GET /", "html", times=1)
    assert "does not answer as Qdrant does" in complaint()
    stand_in.version = "1.18.9"
    assert "is version 1.18.9, and Quoth needs 1.19 or later" in complaint()


def test_the_alias_moves_before_the_old_generation_is_dropped(quoth, stand_in):
    add(quoth, a="The pump is blue.")
    old = stand_in.aliases()["default"]
    during = []
    quoth.reindex(lambda *_: during.append((stand_in.aliases()["default"], found(quoth, "pump"))))
    assert during[-1] == (old, ["a"])
    assert list(stand_in.local.collections) == [stand_in.aliases()["default"]] != [old]
    assert [each.line for each in stand_in.received("DELETE .*|POST .*/aliases")][-2:] == [
        "POST /collections/aliases",
        f"DELETE /collections/{old}",
    ]


def test_what_is_removed_or_restored_over_leaves_the_server_and_nothing_else_does(
    quoth, open_quoth, stand_in, tmp_path
):
    add(quoth, a="The pump is blue.")
    back_up(quoth.settings.home, tmp_path / "home.zip")
    restore(tmp_path / "copy", tmp_path / "home.zip")
    copy = open_quoth(home=tmp_path / "copy", qdrant={"url": stand_in.url, "api_key": KEY})
    assert hits(copy, "pump") == hits(quoth, "pump")
    restore(quoth.settings.home, tmp_path / "home.zip", replace=True)
    assert (points(quoth), len(stand_in.local.collections)) == (1, 2)
    quoth.remove_collection()
    with index_of(copy).current() as kept:
        assert list(stand_in.local.collections) == [kept.name]


def test_a_removal_holds_while_the_server_is_down_and_is_finished_later(quoth, stand_in):
    add(quoth, a="The pump is blue.")
    add(other := quoth.collection("other"), a="The valve is red.")
    stand_in.fail(".*", 503)
    with pytest.raises(QuothError, match="Removed, but not erased everywhere"):
        other.remove_collection()
    stand_in.fault = None
    assert [status.name for status in quoth.status()] == ["default"]
    add(quoth, a="The pump is blue.")
    assert list(stand_in.local.collections) == [stand_in.aliases()["default"]]


def test_a_collection_that_is_lost_or_ahead_of_the_catalog_is_built_again(quoth, stand_in, home, tmp_path):
    add(quoth, a="The pump is blue.")
    before = hits(quoth, "pump")
    stand_in.local.delete_collection(stand_in.aliases()["default"])
    assert hits(quoth, "pump") == before
    quoth.home.erase_deleted()
    shutil.copyfile(home / "catalog.db", tmp_path / "earlier.db")
    add(quoth, b="The pump is green.")
    with closing(sqlite3.connect(tmp_path / "earlier.db")) as old, closing(sqlite3.connect(home / "catalog.db")) as new:
        old.backup(new)
    assert (hits(quoth, "pump"), points(quoth)) == (before, 1)


def test_a_search_whose_generation_ends_under_it_is_told_to_start_again(quoth):
    add(quoth, a="The pump is blue.")
    with pytest.raises(RetiredError), index_of(quoth).current() as shard:  # noqa: PT012
        quoth.reindex()
        shard.dense(np.ones(384, np.float32), 1, None, exact=True)


def test_the_command_gives_one_line_for_a_wrong_key(quoth, stand_in, monkeypatch):
    add(quoth, a="The pump is blue.")
    monkeypatch.setenv("QUOTH_QDRANT__URL", stand_in.url)
    monkeypatch.setenv("QUOTH_QDRANT__API_KEY", "sesame-wrong")
    [line] = run("search", "pump", "--mode", "keyword", status=1).stderr.splitlines()
    assert line == f"Qdrant at {stand_in.url} refused the key. Set qdrant.api_key to one that may read and write."
