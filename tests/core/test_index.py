import json
import random
import shutil
import sqlite3
import sys
import threading
import time
import zlib
from functools import partial
from importlib.metadata import version
from itertools import pairwise

import bm25s
import numpy as np
import pytest

from core.storage.index import edge_index
from core.storage.index.lease import Lease
from core.storage.index.shard import ENGINE, Point, Shard, copy_closed
from core.text import bm25
from core.text.analyzer import document_terms
from quoth import QuothError, Text
from tests.support.files import found, write

WORDS = "pump valve relay sensor cable fuse motor filter gasket bearing".split()  # noqa: SIM905


def test_the_engine_that_shards_record_is_the_installed_one():
    assert version("qdrant-edge-py") == ENGINE


def assert_scores_as_bm25s(quoth, texts):
    recipe = quoth.resolve().generation.recipe
    corpus = [document_terms(text) for text in texts.values()]
    # bm25s takes the corpus's own average length. These parameters give its formula Quoth's constant.
    ratio = np.mean([len(terms) for terms in corpus]) / recipe.average_length
    scale = 1 - bm25.B + bm25.B * ratio
    reference = bm25s.BM25(k1=bm25.K1 * scale, b=bm25.B * ratio / scale, method="lucene")
    reference.index(corpus, show_progress=False)
    for query in ("pump", "valve fuse", "gasket gasket motor"):
        scores = zip(texts, reference.get_scores(document_terms(query)), strict=True)
        hits = quoth.search(query, mode="keyword", k=100).hits
        assert {hit.passage.source: hit.score for hit in hits} == pytest.approx(
            {source: score for source, score in scores if score}, rel=1e-4
        )


def test_bm25_scores_are_those_of_bm25s_also_after_deletes_and_overwrites(quoth):
    rng = random.Random(1)

    def ingest(numbers):
        new = {f"d{n}": " ".join([f"part{n}", *rng.choices(WORDS, k=rng.randint(1, 12))]) for n in numbers}
        quoth.ingest_texts([Text(source, text) for source, text in new.items()])
        return new

    texts = ingest(range(30))
    assert_scores_as_bm25s(quoth, texts)
    for source in quoth.remove(*(f"d{n}" for n in range(12))):
        del texts[source]
    assert_scores_as_bm25s(quoth, texts)
    texts |= ingest(range(20, 30))
    assert_scores_as_bm25s(quoth, texts)


@pytest.mark.parametrize("harm", ["deleted", "garbled state", "garbled shard", "other epoch"])
def test_a_lost_index_is_built_again_from_the_catalog(open_quoth, docs, home, harm):
    first = open_quoth()
    first.ingest(write(docs, {"a.txt": "The pump is blue.", "b.txt": "The valve is red."}))
    before = first.search("pump").to_json()["hits"]
    first.close()
    shutil.rmtree(docs)
    [state] = home.rglob("state.json")
    if harm == "deleted":
        shutil.rmtree(home / "indexes")
    elif harm == "garbled state":
        state.write_text("{")
    elif harm == "garbled shard":
        for path in state.parent.glob("shard-*/**/*.json"):
            path.write_text("{")
    else:
        state.write_text(json.dumps(json.loads(state.read_text()) | {"epoch": "other"}))
    assert open_quoth().search("pump").to_json()["hits"] == before
    assert len(list(home.glob("indexes/*/shard-*"))) == 1


def test_two_users_of_one_home_take_turns_with_the_index(open_quoth, docs):
    one, other = open_quoth(), open_quoth()
    one.ingest(write(docs, {"a.txt": "The pump is blue."}))
    assert found(other, "pump") == ["docs/a.txt"]
    other.ingest(write(docs, {"a.txt": "The valve is red."}))
    assert (found(one, "pump"), found(one, "valve")) == ([], ["docs/a.txt"])


def test_optimizing_swaps_in_a_shard_that_answers_the_same(quoth, docs, home):
    quoth.ingest(write(docs, {f"{word}.txt": f"Replace the {word} each year." for word in WORDS}))
    before, shards = quoth.search("motor").to_json()["hits"], list(home.glob("indexes/*/shard-*"))
    quoth.resolve().index.optimize(after=1)
    assert quoth.search("motor").to_json()["hits"] == before
    [swapped] = [path for path in home.glob("indexes/*/*") if path.is_dir()]
    assert swapped not in shards


@pytest.fixture
def builds(monkeypatch):
    """How many writes each step of building took on, with steps of ten."""
    taken = []

    def note_and_copy(original, copy):
        taken.append(json.loads((original.parent / "state.json").read_text())["unoptimized"])
        copy_closed(original, copy)

    monkeypatch.setattr(edge_index, "STEP", 10)
    monkeypatch.setattr(edge_index, "_BATCH", 5)
    monkeypatch.setattr(edge_index, "copy_closed", note_and_copy)
    return taken


PARTS = [Text(f"part{number}", f"Replace part{number} each year.") for number in range(22)]


def test_a_job_builds_in_steps_from_its_keyword_stage_on(builds, open_quoth):
    before_embedding = []

    def progress(stage, done, total):
        if stage == "Embedding" and not done:
            before_embedding.extend(builds)

    quoth = open_quoth()
    quoth.ingest_texts(PARTS, progress=progress)
    assert len(before_embedding) >= 1
    assert len(builds) >= 3
    assert max(builds) < 10 + 5
    assert found(quoth, "part7")[0] == "part7"
    assert len(quoth.search("part", mode="dense", k=30).hits) == len(PARTS)


def test_a_step_that_fails_is_not_tried_again_with_every_batch(builds, open_quoth, home, monkeypatch, caplog):
    monkeypatch.setattr(edge_index, "child_command", lambda *_: [sys.executable, "-c", "raise SystemExit(1)"])
    quoth = open_quoth()
    quoth.ingest_texts(PARTS)
    assert "could not be built" in caplog.text
    assert len(builds) >= 2
    assert all(later - earlier >= 10 for earlier, later in pairwise(builds))
    assert found(quoth, "part7")[0] == "part7"
    assert not list(home.glob("indexes/*/copy-*"))


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A closed shard with HNSW, and its vectors."""
    rng, folder = np.random.default_rng(0), tmp_path_factory.mktemp("built") / "shard"
    vectors = (rng.normal(size=(8000, 12)) @ rng.normal(size=(12, 384))).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    shard = Shard.create(folder, 384)
    shard.write([Point(number, number, {number % 50: 1.0}, vector) for number, vector in enumerate(vectors)], [])
    shard.optimize()
    shard.close()
    return folder, vectors


def test_hnsw_finds_nearly_what_an_exact_search_finds(built):
    folder, vectors = built
    assert list(folder.rglob("graph.bin"))
    shard, shared = Shard.load(folder), 0
    for query in vectors[:20]:
        truth = set(np.argsort(-(vectors @ query))[:10].tolist())
        assert set(shard.dense(query, 10, None, exact=True)) == truth
        shared += len(truth & set(shard.dense(query, 10, None, exact=False)))
    shard.close()
    assert shared >= 196


def test_edge_never_changes_the_files_that_a_copy_shares(built, tmp_path):
    folder, vectors = built
    copy_closed(folder, tmp_path / "copy")
    shared = [path for path in folder.rglob("*") if path.is_file() and path.stat().st_nlink > 1]
    assert {"matrix.dat", "inverted_index.dat", "page_0.dat"} <= {path.name for path in shared}
    before = [zlib.crc32(path.read_bytes()) for path in shared]
    shard = Shard.load(tmp_path / "copy")
    overwritten_and_new = [*range(500), *range(9000, 9500)]
    shard.write([Point(number, 1, {77: 1.0}, vectors[0]) for number in overwritten_and_new], range(500, 2500))
    shard.optimize()
    shard.close()
    assert [zlib.crc32(path.read_bytes()) for path in shared] == before


def test_a_damaged_catalog_is_named(open_quoth, home):
    write(home, {"catalog.db": "not a database " * 100})
    with pytest.raises(QuothError, match=r"catalog\.db: file is not a database"):
        open_quoth()


def test_a_newer_catalog_is_refused(open_quoth, home):
    open_quoth().close()
    with sqlite3.connect(home / "catalog.db") as connection:
        connection.execute("UPDATE alembic_version SET version_num = '99'")
    with pytest.raises(QuothError, match="newer Quoth"):
        open_quoth()


def test_a_slow_reopening_earns_a_turn_before_the_lease_passes_on(tmp_path):
    events = []
    chat, job = (Lease(tmp_path / "shard", partial(events.append, f"{name} closes")) for name in ("chat", "job"))

    def write_a_batch():
        with job.hold():
            events.append("job writes")

    waiting = threading.Thread(target=write_a_batch)
    with chat.hold():
        waiting.start()
        time.sleep(1)  # the reopening
    with chat.hold():
        events.append("chat searches")
    waiting.join()
    job.release()
    assert events == ["chat searches", "chat closes", "job writes", "job closes"]


def test_an_index_that_has_lost_a_segment_is_built_again(open_quoth, docs, home, caplog):
    with open_quoth() as quoth:
        quoth.ingest(write(docs, {"a.txt": "The pump is blue."}))
    for part in (*home.glob("indexes/*/shard-*/segments/*"), *home.glob("indexes/*/shard-*/wal")):
        shutil.rmtree(part)  # with its log, from which Edge would mend so small a loss
    assert found(open_quoth(), "pump") == ["docs/a.txt"]
    assert "part of it is missing" in caplog.text


def test_searches_go_on_after_a_removal_on_a_full_disk(quoth, docs, monkeypatch):
    quoth.ingest(write(docs, {"a.txt": "The pump is blue.", "b.txt": "The pump is secret."}))
    usage = shutil.disk_usage(docs)._replace(free=5_000_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    quoth.remove("b.txt")
    assert found(quoth, "pump", mode="hybrid") == ["docs/a.txt"]
