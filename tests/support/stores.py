import time

from ingestion.indexer import Indexer
from quoth import Text


def add(quoth, **texts):
    assert not quoth.ingest_texts([Text(source, text) for source, text in texts.items()]).failed


def upload(quoth, **files):
    """As a server takes them. Returns the problem that stopped the work, if any."""
    indexer = Indexer(quoth.home, quoth.name)
    for name, data in files.items():
        indexer.add(quoth.name, f"{name}.txt", data)
    wait_until(lambda: not indexer.activity(quoth.name).busy)
    problem = indexer.activity(quoth.name).problem
    indexer.close()
    return problem


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def index_of(quoth):
    return quoth.resolve().index


def points(quoth):
    with index_of(quoth).current() as shard:
        return shard.count()


def hits(quoth, query):
    """What both legs find, without the cost of a reranker."""
    return quoth.search(query, rerank=False).to_json()["hits"]
