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
