"""Walks every route and page with no token, a revoked one, and one for another collection."""

import pytest
from playwright.sync_api import expect
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from core.storage.tokens import Role
from quoth.conversations import Conversations
from tests.support.cookies import signed_in
from tests.web.conftest import open_tab  # noqa: F401  (a fixture)
from tests.web.steps import ask, go, settle

PAGES = ["", "documents", "why", "quality", "settings"]
STREAMLIT = ["_stcore/health", "_stcore/metrics", "_stcore/host-config", "downloads/chat", "_stcore/upload_file/a/b"]
BODIES = {
    "search": {"json": {"query": "bonus", "collection": "payroll"}},
    "ask": {"json": {"question": "What is the bonus?", "collection": "payroll"}},
    "sql": {"json": {"query": "SELECT 1", "collection": "payroll"}},
    "complete_chat": {"json": {"model": "payroll", "messages": [{"role": "user", "content": "What is the bonus?"}]}},
    "upload": {"files": {"file": ("pay.txt", b"No bonus.")}},
}


def walk(site, token, **options):
    """Each operation of the specification, aimed at the collection "payroll", so that a new one cannot be missed."""
    query = {"collection": "payroll", "source": "hr/pay.txt"}
    return {
        name: site.call(method, path.format(**query), token, params=query, **BODIES.get(name, {}), **options)
        for path, operations in site.call("GET", "/openapi.json").json()["paths"].items()
        for method, operation in operations.items()
        for name in [operation["operationId"]]
    }


def other_than(status, responses):
    return {name: response.status_code for name, response in responses.items() if response.status_code != status}


def open_socket(site, cookie):
    url = f"{site.address.replace('http', 'ws')}/_stcore/stream"
    return connect(url, additional_headers=cookie, open_timeout=60)


def sign_in(tab, secret):
    tab.get_by_label("Token").fill(secret)
    tab.get_by_role("button", name="Sign in").click()


@pytest.mark.parametrize("token", [None, "revoked"])
def test_without_a_live_token_only_health_answers(site, token):
    assert other_than(401, walk(site, token)) == {"health": 200}
    cookie = signed_in(site.quoth, token) if token else {}
    for path in (*PAGES, *STREAMLIT, "docs", "openapi.json", "api/mistyped", "index.html"):
        for method in ("GET", "PUT"):
            assert site.call(method, f"/{path}", token, cookie).status_code == 401, path
    with pytest.raises(InvalidStatus), open_socket(site, cookie):
        pass


def test_the_api_takes_no_cookie(site):
    cookie = signed_in(site.quoth, "admin")
    assert other_than(401, walk(site, None, headers=cookie)) == {"health": 200}


def test_a_token_for_another_collection_learns_nothing(site):
    responses = walk(site, "outsider")
    assert other_than(403, responses) == {"health": 200, "list_collections": 200, "list_models": 200}
    responses["own"] = site.call("POST", "/api/search", "outsider", json={"query": "bonus"})
    responses["streamlit"] = site.call("GET", "/_stcore/metrics", "outsider")
    assert (responses["own"].status_code, responses["streamlit"].status_code) == (404, 404)
    assert not any(word in each.text for each in responses.values() for word in ("payroll", "default", "Zebedee"))


def test_a_token_is_read_only_unless_asked(site):
    assert other_than(200, walk(site, "reader")) == {"upload": 403, "remove_document": 403}
    assert site.call("PUT", "/_stcore/upload_file/a/b").status_code == 403


def test_revoking_closes_a_silent_socket(site):
    site.quoth.home.tokens.create("brief")
    with open_socket(site, signed_in(site.quoth, "brief")) as socket:
        site.quoth.home.tokens.revoke("brief")
        with pytest.raises(ConnectionClosed):
            socket.recv(60)


def test_pages_hold_to_their_token(site, open_tab):  # noqa: F811
    tokens = site.quoth.home.tokens
    secret = tokens.create("clerk", Role.READ, ["payroll"])
    tab = open_tab(f"{site.address}/documents")
    sign_in(tab, site.secrets["revoked"])
    expect(tab.get_by_role("alert")).to_contain_text("has been revoked")
    sign_in(tab, secret)
    expect(tab.get_by_role("button", name="hr/pay.txt")).to_be_visible()
    settle(tab)
    expect(tab.locator("input[type=file]").or_(tab.get_by_text("Remove"))).to_have_count(0)
    expect(tab.get_by_test_id("stSidebar").get_by_test_id("stPageLink")).to_have_count(3)

    go(tab, "Chat")
    site.llm.say("The bonus of Zebedee is 900 euros [1].")
    expect(ask(tab, "What is the bonus of Zebedee?")).to_contain_text("900 euros")
    with tab.expect_download() as started:
        tab.get_by_role("link", name="Export").click()
    export, bookmark = started.value.url.removeprefix(site.address), tab.url.partition("?")[2]
    assert "Zebedee" in tab.request.get(site.address + export).text()
    assert [site.call("GET", export, name).status_code for name in (None, "outsider", "admin")] == [401, 404, 404]
    assert Conversations(site.quoth.collection("payroll")).every() == []

    tokens.revoke("clerk")
    expect(tab.get_by_role("alert")).to_contain_text("Your token has been revoked")
    sign_in(tab, site.secrets["outsider"])
    for page in PAGES:
        tab.goto(f"{site.address}/{page}?{bookmark}")
        expect(tab.locator(".q-account")).to_contain_text("outsider (write)")
        settle(tab)
        assert not any(word in tab.locator("body").inner_text() for word in ("payroll", "pay.txt", "Zebedee"))
    expect(tab.get_by_text("This page needs a token made with --admin")).to_be_visible()

    left_open = tab.context.new_page()
    left_open.goto(site.address)
    expect(left_open.locator(".q-account")).to_contain_text("outsider (write)")
    tab.get_by_role("button", name="Sign out").click()
    sign_in(tab, site.secrets["admin"])
    expect(left_open.locator("body")).not_to_contain_text("outsider")
    go(tab, "Settings")
    expect(tab.get_by_role("textbox", name="Model", exact=True)).to_have_value("scripted")
    assert not any(key in tab.content() + tab.url for key in ("sk-never-shown", site.secrets["admin"]))
    tab.goto(f"{site.address}/docs")
    expect(tab.locator("#search")).to_contain_text("alpha?")
