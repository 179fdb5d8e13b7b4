import threading

import pytest

from ingestion.parsers import Parsers
from ingestion.readers import formats
from ingestion.readers.context import Context
from tests.support.site import Site


@pytest.fixture
def quick(monkeypatch, tmp_path):
    """For tests of many syncs: files are parsed in this process, nothing is embedded, and no certificates load."""
    monkeypatch.setattr(Parsers, "parse", lambda _, name, data: formats.read(name, data, Context()))
    monkeypatch.setattr("ingestion.job.embed_collection", lambda *_: 0)
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))


@pytest.fixture
def stop():
    """Ends a watch that would otherwise wait for ever."""
    event = threading.Event()
    timer = threading.Timer(90, event.set)
    timer.start()
    yield event
    timer.cancel()


@pytest.fixture
def web():
    with Site() as site:
        site.delay = 0
        yield site
