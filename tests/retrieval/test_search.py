import os
from datetime import date, datetime

import pytest

from quoth import Filters, UsageError
from tests.support.files import found, write

MIXED_QUERY = "model X500 error E104, why does my controller keep resetting"


def test_hybrid_search_finds_the_code_and_the_symptom_where_keywords_alone_do_not(examples):
    both = {"examples/errors/x500-e104.md", "examples/troubleshooting/unexpected-reboots.md"}
    assert both <= set(found(examples, MIXED_QUERY, mode="hybrid", k=3))
    assert not both <= set(found(examples, MIXED_QUERY, k=3))


def test_each_hit_shows_its_standing_in_each_leg(examples):
    legs = {mode: examples.search(MIXED_QUERY, mode=mode, k=100).hits for mode in ("keyword", "dense")}
    for hit in examples.search(MIXED_QUERY, rerank=False).hits:
        standings = {mode: standing for mode in legs if (standing := getattr(hit, mode))}
        for mode, standing in standings.items():
            alone = legs[mode][standing.rank - 1]
            assert (alone.passage.id, alone.score) == (hit.passage.id, standing.score)
        assert hit.score == pytest.approx(sum(1 / (60 + standing.rank) for standing in standings.values()))


def test_candidates_bound_each_leg(examples):
    hits = examples.search(MIXED_QUERY, candidates=4, k=4).hits
    assert max(leg.rank for hit in hits for leg in (hit.keyword, hit.dense) if leg) <= 4


def test_identifiers_and_chinese_are_found(quoth, docs):
    notes = {"a.txt": "Release 3.14.8 is out.", "b.txt": "Release 3.8.14 is out, at long last, for all."}
    quoth.ingest(write(docs, notes | {"c.txt": "仓库每周三盘点库存", "d.txt": "The meeting is on Friday at noon."}))
    assert found(quoth, "3.8.14")[0] == "docs/b.txt"
    assert found(quoth, "3.8.14", mode="hybrid")[0] == "docs/b.txt"
    assert found(quoth, "盘点") == ["docs/c.txt"]


@pytest.mark.parametrize("mode", ["keyword", "dense", "hybrid"])
def test_filters_apply_inside_the_legs(quoth, docs, mode):
    write(docs, {f"new/{n}.md": f"Pump pump pump number {n}." for n in range(8)})
    write(docs, {"old/[1].txt": "A long note on gardens that also names a pump."})
    os.utime(docs / "old/[1].txt", (0, datetime(2020, 5, 17, 12).timestamp()))
    quoth.ingest(docs)
    for filters in (
        Filters(sources=["old/*"]),
        Filters(sources=["[1].txt"]),
        Filters(types=[".TXT"]),
        Filters(since=date(2020, 5, 17), until=date(2020, 5, 17)),
    ):
        assert found(quoth, "pump", filters, mode=mode, k=1, candidates=1) == ["docs/old/[1].txt"]
    assert quoth.search("pump", Filters(types=["pdf"]), mode=mode).notice == "No document passes the filters."


def test_identical_copies_do_not_crowd_the_top(quoth, docs):
    write(docs, {f"copy{n:02}.txt": "Prime the pump." for n in range(30)} | {"other.txt": "The old pump is broken."})
    quoth.ingest(docs)
    assert found(quoth, "prime pump", mode="hybrid", k=2, candidates=5) == ["docs/copy00.txt", "docs/other.txt"]


def test_a_search_says_when_dense_vectors_are_pending(quoth, docs):
    seen = []

    def look(stage, done, total):
        if stage == "Embedding" and not done:
            seen.append(quoth.search("relay"))

    quoth.ingest(write(docs, {f"{n}.txt": f"Relay number {n}." for n in range(25)}), progress=look)
    quoth.ingest(write(docs, {"0.txt": "Relay relay."}), progress=look)
    first, second = seen
    assert (first.dense_pending, "keywords alone" in first.notice, len(first.hits)) == (25, True, 10)
    assert (second.dense_pending, "keywords alone" in second.notice) == (1, False)
    assert any(hit.dense for hit in second.hits)
    assert quoth.search("relay").dense_pending == 0


@pytest.mark.parametrize("query", ["", " \n", "x" * 10_001])
def test_an_empty_or_endless_query_is_refused(examples, query):
    with pytest.raises(UsageError, match="question is"):
        examples.search(query)


@pytest.mark.parametrize(
    "query", ["???", "[SEP] <|endoftext|>", "'; DROP TABLE chunks; --", "caf\udce9", "pump " * 1900]
)
def test_odd_queries_are_just_text(examples, query):
    assert len(examples.search(query, k=3).hits) == 3
