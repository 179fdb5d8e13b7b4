"""The API as a program with the right token meets it."""

import http.client
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import httpx2
import pytest
from fastapi import HTTPException
from prometheus_client.parser import text_string_to_metric_families

from app.api import replies, streams
from app.api.calls import Caller, Threads
from app.server.shared import Served
from core.storage.tokens import NO_TOKEN_NEEDED
from quoth import Filters
from tests.support.commands import run_json
from tests.support.llm_server import Reply

QUESTION = "What colour is the P100 pump?"


def events(response):
    blocks = (dict(line.split(": ", 1) for line in block.splitlines()) for block in response.text.strip().split("\n\n"))
    return [(block["event"], json.loads(block["data"])) for block in blocks]


def message(response, status):
    assert response.status_code == status, response.text
    return replies.Failure(**response.json()).error.message


def settle(site, collection):
    deadline = time.monotonic() + 120
    while (progress := site.call("GET", f"/api/progress?collection={collection}").json())["busy"]:
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert not replies.Progress(**progress).problem


def test_replies_are_those_of_the_commands_and_of_the_specification(site):
    found = site.call("POST", "/api/search", json={"query": "pump", "k": 1, "sources": ["*.md"]}).json()
    printed = run_json("search", "pump", "-k", 1, "--source", "*.md", env=site.environment())
    assert found | {"milliseconds": 0} == printed | {"milliseconds": 0}
    assert [hit["source"] for hit in replies.Results(**found).hits] == ["manuals/pump.md"]

    answer = site.call("POST", "/api/ask", json={"question": QUESTION}).json()
    assert answer == run_json("ask", QUESTION, env=site.environment())
    assert answer["citations"][0]["quote"] == "The P100 pump is blue."
    schemas = site.call("GET", "/openapi.json").json()["components"]["schemas"]
    for name, served in {
        "Answer": answer,
        "Citation": answer["citations"][0],
        "Sentence": answer["sentences"][0],
    }.items():
        assert set(schemas[name]["required"]) == schemas[name]["properties"].keys() == served.keys()

    listed = site.call("GET", "/api/documents").json()
    assert listed == run_json("list", env=site.environment())
    assert len(replies.Documents(**listed).documents) == 3


def test_a_stream_holds_whole_checked_sentences_and_no_reasoning(site):
    site.llm.say(Reply("Let me think. It may be pink.</think>The P100 pump is blue [1]. It weighs 99 kg [1].", piece=3))
    *sentences, (name, answer) = events(site.call("POST", "/api/ask", json={"question": QUESTION, "stream": True}))
    assert [(each["gap"], each["text"], each["verdict"]) for _, each in sentences[:2]] == [
        ("", "The P100 pump is blue.", "supported"),
        (" ", "It weighs 99 kg.", "unsupported"),
    ]
    assert [each["text"] for _, each in sentences] == [each["text"] for each in answer["sentences"]]
    assert (name, answer) == ("answer", site.call("POST", "/api/ask", json={"question": QUESTION}).json())


def test_a_sentence_is_sent_while_the_llm_is_still_writing(site):
    site.llm.say(Reply("The P100 pump is blue [1]. The P100 pump weighs", stall=3))
    body, bearer = {"question": QUESTION, "stream": True}, {"Authorization": f"Bearer {site.secrets['reader']}"}
    with httpx2.stream("POST", f"{site.address}/api/ask", json=body, headers=bearer, timeout=120) as response:
        first = next(response.iter_text())
    assert "is blue" in first
    assert "weighs" not in first


def test_a_stopping_server_does_not_wait_for_a_silent_llm(site):
    site.llm.say(Reply("The P100 pump is blue [1]. The P100 pump weighs", stall=600))
    served = Served(site.quoth, settings_file=None, indexer=None)
    growing = streams.answers(
        Caller(NO_TOKEN_NEEDED, served, Threads(site.quoth.settings.server)), site.quoth, QUESTION, Filters(), []
    )
    assert any(answer.draft.endswith("weighs") for answer in growing)
    served.stopping.set()
    with pytest.raises(HTTPException, match="503: Quoth is stopping"):
        next(growing)


def test_history_makes_a_follow_up_stand_alone(site):
    site.llm.say("How much does the P100 pump weigh?", "The P100 pump weighs 12 kg [1].")
    body = {"question": "How much does it weigh?", "history": [{"question": QUESTION, "answer": "It is blue."}]}
    assert site.call("POST", "/api/ask", json=body).json()["queries"] == ["How much does the P100 pump weigh?"]
    assert QUESTION in site.llm.prompt(-2)


def test_an_upload_is_found_listed_and_removed(site):
    files = [("file", ("../../fan*.txt", b"The fan is grey.")), ("file", ("fan2.txt", b"The fan is loud."))]
    uploaded = site.call("POST", "/api/documents?collection=fans", "writer", files=[*files, ("file", ("a.pdf", b"no"))])
    assert uploaded.status_code == 202
    settle(site, "fans")
    listed = site.call("GET", "/api/documents?collection=fans").json()["documents"]
    assert {each["source"]: each["state"] for each in listed} == {
        "uploads/a.pdf": "failed",
        "uploads/fan*.txt": "indexed",
        "uploads/fan2.txt": "indexed",
    }

    def remove(source):
        return site.call("DELETE", "/api/documents", "writer", params={"collection": "fans", "source": source})

    def search():
        return site.call("POST", "/api/search", json={"query": "fan", "collection": "fans"})

    for not_whole in ("uploads", "*", "fan2.txt", "/", ""):
        assert "No document has that source" in message(remove(not_whole), 404)
    assert remove("uploads/fan*.txt").json() == {"removed": 1, "sources": ["uploads/fan*.txt"]}
    assert [hit["source"] for hit in search().json()["hits"]] == ["uploads/fan2.txt"]
    remove("upload:/fan2.txt")
    assert "has no documents" in message(search(), 404)


def test_no_request_makes_the_server_read_a_path_or_fetch_an_address(site, tmp_path):
    (tmp_path / "private.txt").write_text("The safe opens with 4711.")
    asked = len(site.llm.requests)
    for target in (str(tmp_path / "private.txt"), site.llm.url):
        for body in ({"json": {"path": target, "url": target}}, {"data": {"file": target}}):
            assert "only files" in message(site.call("POST", "/api/documents?collection=paths", "admin", **body), 422)
        site.call("POST", "/api/documents?collection=paths", "admin", files={"file": (target, b"Mine.")})
    settle(site, "paths")
    hits = site.call("POST", "/api/search", json={"query": "safe", "collection": "paths"}).json()["hits"]
    assert ([hit["text"] for hit in hits], len(site.llm.requests)) == (["Mine."], asked)


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "words"),
    [
        ("POST", "/api/serach", b"{}", 404, "no such path"),
        ("GET", "/api", b"", 404, "no such path"),
        ("GET", "/v1/embeddings", b"", 404, "no such path"),
        ("GET", "/api/search", b"", 405, "method"),
        ("POST", "/api/search", b"{}", 422, "`query`"),
        ("POST", "/api/search", b"{", 422, "not a JSON object"),
        ("POST", "/api/search", b'{"query": "\xff"}', 422, "body"),
        ("POST", "/api/search", b'{"query": " "}', 422, "empty"),
        ("POST", "/api/search", b'{"query": "a", "alpha": NaN}', 422, "`alpha`"),
        ("POST", "/api/search", b'{"query": "a", "top_k": 1}', 422, "`top_k`"),
        ("POST", "/api/search", b'{"query": "a", "collection": "../x"}', 422, "name has up to 64"),
        ("POST", "/api/ask", b'{"question": "a", "history": [{"question": "a", "answer": "\\ud800"}]}', 422, "answer"),
        ("POST", "/api/ask", b'{"question": "a", "collection": "none", "stream": true}', 404, "has no documents"),
    ],
)
def test_a_wrong_call_gets_one_line(site, method, path, body, status, words):
    response = site.call(method, path, content=body, headers={"Content-Type": "application/json"})
    assert words in message(response, status)


@pytest.mark.parametrize("path", ["/api/search", "/api/documents"])
def test_a_large_body_is_refused_before_it_is_sent(site, path):
    connection = http.client.HTTPConnection(urlsplit(site.address).netloc, timeout=60)
    connection.request(
        "POST", path, headers={"Authorization": f"Bearer {site.secrets['writer']}", "Content-Length": 10**9}
    )
    assert connection.getresponse().status == 413
    connection.close()


def test_a_body_of_unknown_length_and_a_single_file_are_limited_too(site):
    assert "1 MB" in message(site.call("POST", "/api/search", content=iter([b" " * 10**6, b"  "])), 413)
    files = {"file": ("a.txt", b"a" * (10**6 + 1))}
    assert "ingest.max_megabytes" in message(site.call("POST", "/api/documents", "writer", files=files), 413)


def test_a_full_server_refuses_at_once_and_still_reports(site):
    arrived, go_on = threading.Semaphore(0), threading.Event()

    def held(_):
        arrived.release()
        go_on.wait(120)
        return "The P100 pump is blue [1]."

    def ask():
        while (response := site.call("POST", "/api/ask", json={"question": QUESTION})).status_code == 429:
            time.sleep(0.1)  # an earlier test's request may be ending
        return response.status_code

    site.llm.say(held)
    with ThreadPoolExecutor(4) as pool:
        asking = [pool.submit(ask) for _ in range(4)]
        try:
            assert all(arrived.acquire(timeout=120) for _ in asking)
            refused = site.call("POST", "/api/search", json={"query": "pump"})
            assert site.call("GET", "/api/health", None).json() == {"status": "ok"}
            families = list(text_string_to_metric_families(site.call("GET", "/metrics").text))
        finally:
            go_on.set()
    assert "server.max_requests" in message(refused, 429)
    assert refused.headers["Retry-After"] == "1"
    assert [each.result() for each in asking] == [200] * 4
    assert site.call("POST", "/api/search", json={"query": "pump"}).status_code == 200
    samples = {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}
    assert samples["quoth_requests_in_progress",] == 5
    assert samples["quoth_requests_total", "none", "429"] >= 1
    assert samples["quoth_requests_total", "health", "200"] >= 1
    assert samples["quoth_documents", "default"] == 3


def test_bodies_that_never_come_keep_nobody_out(site):
    stalled = [http.client.HTTPConnection(urlsplit(site.address).netloc, timeout=60) for _ in range(8)]
    headers = {"Authorization": f"Bearer {site.secrets['reader']}", "Content-Length": 100}
    for connection in stalled:
        connection.request("POST", "/api/search", b"{", headers)
        time.sleep(0.05)
    assert site.call("POST", "/api/search", json={"query": "pump"}).status_code == 200
    for connection in stalled:
        connection.close()


def test_an_upload_is_told_what_became_of_it(site):
    def send(text, query=""):
        path, files = f"/api/documents?collection=twins{query}", {"file": ("a.txt", text)}
        return site.call("POST", path, "admin", files=files).json()["files"]

    assert send(b"One.") == [{"name": "a.txt", "source": "uploads/a.txt", "outcome": "added"}]
    assert send(b"Two.") == [{"name": "a.txt", "source": "uploads/a (2).txt", "outcome": "renamed"}]
    files = [("file", ("b.txt", b"Bee.")), ("file", ("a.txt", b"Three."))]
    asked = site.call("POST", "/api/documents?collection=twins&replace=true", "admin", files=files)
    assert (asked.status_code, "uploads/a.txt or uploads/a (2).txt" in asked.text) == (409, True)
    [receipt] = send(b"Three.", "&replace=true&source=uploads/a (2).txt")
    assert receipt == {"name": "a.txt", "source": "uploads/a (2).txt", "outcome": "replaced"}
    settle(site, "twins")
    assert len(site.quoth.collection("twins").documents()) == 2
