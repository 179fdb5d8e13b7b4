"""Traces system calls, so that compiled libraries and child processes are watched too."""

import re
import shutil
import urllib.request

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.support.commands import run, serving
from tests.support.files import write, write_pdf

pytestmark = pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed")


def tracing(log):
    return ["strace", "-f", "--seccomp-bpf", "-A", "-o", str(log), "-e", "trace=connect,sendto,sendmsg,sendmmsg"]


def contacts(log):
    """Each address and port. A look-up of a name would show as port 53."""
    pattern = r'port=htons\((\d+)\).*?(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"'
    return {(address, int(port)) for port, address in re.findall(pattern, log.read_text())}


def test_ingest_ask_and_serve_contact_nothing_but_the_named_server(docs, tmp_path, llm, examples_home, monkeypatch):
    from PIL import Image, ImageDraw

    scan = Image.new("L", (900, 200), 255)
    ImageDraw.Draw(scan).text((40, 60), "The valve is red.", font_size=60)
    scan.save(docs / "scan.png")
    write_pdf(docs / "a.pdf", "The pump is blue.")
    write(docs, {"long.txt": "This paragraph has to be split between sentences. " * 200})
    log = tmp_path / "calls.log"

    run("ingest", docs, prefix=tracing(log))
    run("ask", "What colour is the pump?", prefix=tracing(log))
    monkeypatch.setenv("QUOTH_ANSWER__WRITER", "quote")
    assert "The valve is red." in run("ask", "What colour is the valve?", prefix=tracing(log)).stdout
    with serving(docs, prefix=tracing(log)) as address:
        assert urllib.request.urlopen(address, timeout=60).status == 200
        socket = f"{address.replace('http', 'ws')}/_stcore/stream"
        with connect(socket, origin=address, open_timeout=60) as page:
            assert page.ping().wait(60)
        with pytest.raises(InvalidStatus), connect(socket, origin="http://elsewhere.example"):
            pass
    assert contacts(log) == {("127.0.0.1", llm.server_port)}
