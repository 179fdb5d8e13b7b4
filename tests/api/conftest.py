"""One real `quoth serve` for all of these tests: tokens on, a scripted LLM, and low limits."""

import os
from contextlib import ExitStack
from dataclasses import dataclass

import httpx2
import pytest

from core.home import Home
from core.storage.tokens import Role
from quoth import Quoth, load_settings
from tests.support.commands import serving
from tests.support.files import write, write_pdf
from tests.support.llm_server import ScriptedServer

MANUALS = {
    "pump.md": "# The P100 pump\n\nThe P100 pump is blue. The P100 pump weighs 12 kg.",
    "valve.txt": "The V7 valve is red.",
}
SETTINGS = """
server.max_requests = 4
ingest.max_megabytes = 1
llm = {{ model = "scripted", base_url = "{}", api_key = "sk-never-shown" }}
"""


@dataclass
class Site:
    address: str
    quoth: Quoth
    llm: ScriptedServer
    secrets: dict[str, str]

    def call(self, method, path, token="reader", headers=None, **options):
        """`token` is the name of one, or None."""
        bearer = {"Authorization": f"Bearer {self.secrets[token]}"} if token else {}
        url = self.address + path
        return httpx2.request(method, url, headers=bearer | (headers or {}), timeout=120, verify=False, **options)

    def environment(self):
        return os.environ | {"QUOTH_HOME": str(self.quoth.settings.home), "QUOTH_ANSWER__WRITER": "auto"}


@pytest.fixture(scope="session")
def running_site(tmp_path_factory, models):
    folder = tmp_path_factory.mktemp("site")
    with ExitStack() as stack:
        llm = stack.enter_context(ScriptedServer())
        home = write(folder / "home", {"quoth.toml": SETTINGS.format(llm.url)})
        quoth = stack.enter_context(Quoth(Home(load_settings(home=home, answer={"writer": "auto"}), models)))
        write_pdf(write(folder / "manuals", MANUALS) / "hose.pdf", "The hose is green.", "The hose is 3 m long.")
        quoth.ingest(folder / "manuals")
        quoth.collection("payroll").ingest(write(folder / "hr", {"pay.txt": "The bonus of Zebedee is 900 euros."}))
        tokens = quoth.home.tokens
        secrets = {
            "reader": tokens.create("reader"),
            "writer": tokens.create("writer", Role.WRITE),
            "admin": tokens.create("admin", Role.ADMIN),
            "outsider": tokens.create("outsider", Role.WRITE, ["elsewhere"]),
            "revoked": tokens.create("revoked", Role.ADMIN),
        }
        tokens.revoke("revoked")
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("QUOTH_HOME", str(home))
            patch.setenv("QUOTH_ANSWER__WRITER", "auto")
            address = stack.enter_context(serving())
        yield Site(address, quoth, llm, secrets)


@pytest.fixture
def site(running_site):
    running_site.llm.say("The P100 pump is blue [1].")
    return running_site
