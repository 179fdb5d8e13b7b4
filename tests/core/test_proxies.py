"""What is meant for this machine never goes to a proxy."""

import pytest

from app.web.llm_choice import try_out
from core.models.llm import LLM
from core.settings import LLMSettings
from tests.support.files import found, write
from tests.support.llm_server import ScriptedServer
from tests.support.qdrant_server import QdrantStandIn
from tests.support.site import Site


@pytest.fixture
def proxy(monkeypatch):
    with Site() as proxy:
        for name in ("HTTP_PROXY", "ALL_PROXY"):
            monkeypatch.setenv(name, proxy.url)
        monkeypatch.setenv("no_proxy", "intranet.example")
        yield proxy


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_a_served_encoder_is_reached_directly(open_quoth, docs, proxy, host):
    with ScriptedServer() as server:
        server.say(lambda body: [[1.0, len(text)] for text in body["input"]])
        quoth = open_quoth(embeddings={"model": "lengths", "base_url": server.url.replace("127.0.0.1", host)})
        quoth.ingest(write(docs, {"a.txt": "Alpha."}))
        assert found(quoth, "alpha", mode="dense") == ["docs/a.txt"]


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_an_llm_and_a_judge_are_reached_directly(llm, proxy, host):
    llm.say("Ready.")
    settings = LLMSettings(model="m", base_url=llm.url.replace("127.0.0.1", host))
    assert try_out(settings) == LLM(settings, "judge").complete([{"role": "user", "content": "Hello"}]) == "Ready."


def test_qdrant_and_a_site_are_reached_directly(open_quoth, proxy):
    with QdrantStandIn() as qdrant, Site() as site:
        site.pages = {"/a": "<p>Alpha.</p>", "/b": "<p>Bravo.</p>", "/sitemap.xml": site.sitemap("/a")}
        report = open_quoth(qdrant={"url": qdrant.url}).ingest(f"{site.url}/sitemap.xml", f"{site.url}/b")
    assert (report.added, proxy.requests) == (2, [])
