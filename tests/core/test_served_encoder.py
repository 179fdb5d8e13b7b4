"""Dense vectors from an OpenAI-compatible server."""

import pytest

from app.wording import describe_writer
from quoth import QuothError
from tests.support.files import found, write
from tests.support.llm_server import Reply, ScriptedServer


def counting(letters):
    return lambda body: [[text.count(letter) + 0.01 for letter in letters] for text in body["input"]]


@pytest.fixture
def server():
    with ScriptedServer() as started:
        started.say(counting("qxzjw"))
        yield started


@pytest.fixture
def open_served(open_quoth, server):
    return lambda: open_quoth(embeddings={"model": "letters", "base_url": server.url, "api_key": "s3cret"})


def test_the_servers_vectors_decide_the_dense_leg(open_served, docs, server):
    quoth = open_served()
    quoth.ingest(write(docs, {"a.txt": "qq", "b.txt": "zz", "c.txt": "xx"}))
    assert [found(quoth, query, mode="dense")[0] for query in "zqx"] == ["docs/b.txt", "docs/a.txt", "docs/c.txt"]
    assert set(server.keys) == {"Bearer s3cret"}
    assert "Nothing leaves" not in describe_writer(quoth)


def test_old_vectors_are_never_mixed_with_another_models(open_served, open_quoth, docs, server):
    open_served().ingest(write(docs, {"a.txt": "qq", "b.txt": "zz"}))
    with pytest.raises(QuothError, match=r"Set embeddings\.model"):
        open_quoth().search("z")
    server.say(counting("qzxwj"))  # the same name and width
    with pytest.raises(QuothError, match="not the model that built this collection"):
        open_served().search("z")
    assert open_served().reindex() == 2
    assert found(open_served(), "z", mode="dense")[0] == "docs/b.txt"


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (Reply("no s3cret", status=401), r"401 .* Check embeddings\.api_key"),
        (Reply("", status=404), r"404 .* embeddings\.base_url ends as the server expects"),
        ([], "failed"),
    ],
)
def test_a_fault_is_named_and_the_next_run_goes_on(open_served, docs, server, fault, cause):
    server.say(lambda body: fault if "zz" in body["input"][0] else counting("qxzjw")(body))
    with pytest.raises(QuothError, match=cause) as raised:
        open_served().ingest(write(docs, {"b.txt": "zz"}))
    assert "s3cret" not in str(raised.value)
    server.say(counting("qxzjw"))
    assert open_served().ingest(docs).embedded == 1


def test_a_missing_first_index_and_a_text_that_is_too_long_stop_nothing(open_served, docs, server, caplog):
    too_large = Reply("input is too large to process. increase the physical batch size", status=500)
    server.say(lambda body: too_large if max(map(len, body["input"])) > 500 else counting("qxzjw")(body))
    server.omits_index_zero = True
    quoth = open_served()
    assert quoth.ingest(write(docs, {"a.txt": "qq quay " * 70, "b.txt": "zz"})).embedded == 2
    assert [found(quoth, query, mode="dense")[0] for query in "qz"] == ["docs/a.txt", "docs/b.txt"]
    assert "only the start" in caplog.text


def test_a_collection_keeps_the_prefixes_that_built_it(open_quoth, docs, server):
    def sent_for_a_search(**prefixes):
        quoth = open_quoth(embeddings={"model": "nomic-embed-text:latest", "base_url": server.url} | prefixes)
        quoth.ingest(docs)
        quoth.search("z", mode="dense")
        return server.requests[-1]["input"]

    write(docs, {"a.txt": "qq"})
    assert sent_for_a_search() == sent_for_a_search(query_prefix="") == ["search_query: z"]
    assert ["search_document: qq"] in [request["input"] for request in server.requests]


def test_a_model_with_no_server_is_sent_nothing(open_quoth, docs):
    with pytest.raises(QuothError, match=r"Set embeddings\.base_url"):
        open_quoth(embeddings={"model": "nomic-embed-text"}).ingest(write(docs, {"a.txt": "qq"}))
