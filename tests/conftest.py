"""Every test gets a home of its own and none of the user's settings. Models are the real, cached ones.

Only the language model is not: a test quotes unless it asks for `llm` or `scripted`.
"""

import os

import pytest

from core.home import Home
from core.models import llm as llm_client
from core.models.store import ModelStore
from core.settings import Settings
from quoth import Quoth, load_settings
from tests.support.files import EXAMPLES
from tests.support.llm_server import ScriptedServer
from tests.support.scripted_model import ScriptedModel


@pytest.fixture(scope="session", autouse=True)
def _no_user_settings():
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("QUOTH_", "OPENAI_")):
                patch.delenv(name)
        patch.setenv("QUOTH_ANSWER__WRITER", "quote")
        patch.setenv("QUOTH_ANSWER__CHECK", "light")
        yield


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("QUOTH_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(autouse=True)
def _new_servers():
    """A port may be given out again, and with it what was learnt of the last server there."""
    llm_client._habits.clear()


@pytest.fixture(scope="session")
def models():
    return ModelStore(Settings().cache, "onnx")


@pytest.fixture
def open_quoth(models):
    opened = []

    def open_with(**settings):
        shared = None if "cache" in settings else models  # loaded once for all tests
        opened.append(Quoth(Home(load_settings(**settings), shared)))
        return opened[-1]

    yield open_with
    for quoth in opened:
        quoth.close()


@pytest.fixture
def quoth(open_quoth):
    return open_quoth()


@pytest.fixture
def docs(tmp_path):
    (tmp_path / "docs").mkdir()
    return tmp_path / "docs"


@pytest.fixture(scope="session")
def examples_home(tmp_path_factory, models):
    """The examples, indexed once. Tests only read it."""
    home = tmp_path_factory.mktemp("examples-home")
    with Quoth(Home(load_settings(home=home), models)) as quoth:
        quoth.prepare()
        assert not quoth.ingest(EXAMPLES).failed
    return home


@pytest.fixture
def examples(examples_home, open_quoth, monkeypatch):
    monkeypatch.setenv("QUOTH_HOME", str(examples_home))
    return open_quoth()


@pytest.fixture
def llm(monkeypatch):
    """A scripted server, which every Quoth opened after it uses as its writer."""
    with ScriptedServer() as server:
        monkeypatch.setenv("QUOTH_ANSWER__WRITER", "auto")
        monkeypatch.setenv("QUOTH_LLM__MODEL", "scripted")
        monkeypatch.setenv("QUOTH_LLM__BASE_URL", server.url)
        yield server


@pytest.fixture
def scripted(monkeypatch, models):
    """A scripted model, which every Quoth opened after it in this process has as its built-in one."""
    monkeypatch.setenv("QUOTH_ANSWER__WRITER", "auto")
    monkeypatch.setenv("QUOTH_MODELS__WRITER", "scripted")
    monkeypatch.setattr(models.built_in("scripted"), "_model", model := ScriptedModel())
    return model
