"""TEST_QDRANT_URL, with TEST_QDRANT_API_KEY, adds a real server to the indexes that the contract runs against."""

import os

import pytest
from qdrant_client import QdrantClient

from core.storage.catalog.database import catalog_id
from core.storage.index import server
from tests.support.postgres import running_postgres
from tests.support.qdrant_server import QdrantStandIn

REAL_QDRANT = {"url": os.environ.get("TEST_QDRANT_URL"), "api_key": os.environ.get("TEST_QDRANT_API_KEY")}


@pytest.fixture(scope="session")
def postgres():
    with running_postgres() as running:
        yield running


@pytest.fixture
def database(postgres):
    return postgres.empty_database()


@pytest.fixture
def stand_in(monkeypatch):
    monkeypatch.setattr(server, "FIRST_WAIT_SECONDS", 0.001)
    with QdrantStandIn() as running:
        yield running


@pytest.fixture(params=["sqlite", "postgres"])
def catalog_settings(request):
    return {"url": request.getfixturevalue("database")} if request.param == "postgres" else {}


@pytest.fixture(params=["edge", "local mode", *(["real server"] if REAL_QDRANT["url"] else [])])
def on_any_index(request, open_quoth):
    if request.param != "real server":
        yield open_quoth(qdrant={} if request.param == "edge" else {"url": request.getfixturevalue("stand_in").url})
        return
    yield (quoth := open_quoth(qdrant=REAL_QDRANT))
    own = f"quoth_{catalog_id(quoth.home.catalog.epoch())}_"
    client = QdrantClient(**REAL_QDRANT, port=None, check_compatibility=False)
    for collection in client.get_collections().collections:
        if collection.name.startswith(own):
            client.delete_collection(collection.name)


@pytest.fixture
def open_host(open_quoth, database, tmp_path):
    """Opens a Quoth with a home of its own, on the test's one database and one shared folder."""
    (tmp_path / "shared").mkdir()
    catalog = {"url": database, "uploads": str(tmp_path / "shared")}
    return lambda name, **settings: open_quoth(home=tmp_path / name, catalog=catalog, **settings)
