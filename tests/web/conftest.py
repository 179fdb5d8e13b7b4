"""A real Chromium, whose tabs record every request that they make."""

import shutil
from functools import partial
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

_QUIET = "--disable-background-networking --disable-component-update --disable-sync --no-first-run --disable-quic"
_PATIENCE = 90_000  # milliseconds


@pytest.fixture
def open_tab():
    """Each tab is a visitor of its own. The test fails if one asks for anything but the page's own server."""
    if not (program := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    expect.set_options(timeout=_PATIENCE)
    served, requested, errors = set(), [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_QUIET.split())

        def open_at(address, **options):
            served.add(urlsplit(address).netloc)
            context = browser.new_context(**{"viewport": {"width": 1440, "height": 900}} | options)
            context.set_default_timeout(_PATIENCE)
            context.on("request", lambda request: requested.append(request.url))
            tab = context.new_page()
            tab.on("websocket", lambda socket: requested.append(socket.url))
            tab.on("console", lambda line: "Content Security Policy" in line.text and errors.append(line.text))
            tab.goto(address)
            return tab

        yield open_at
        browser.close()
    assert {urlsplit(url).netloc for url in requested if not url.startswith(("data:", "blob:"))} == served
    assert all(host.startswith("127.0.0.1:") for host in served)
    assert not errors


@pytest.fixture(params=[(1440, 900), (390, 800)], ids=["desktop", "phone"])
def open_screen(request, open_tab):
    return partial(open_tab, viewport=dict(zip(("width", "height"), request.param, strict=True)))
