"""Tokens in the catalog, their commands, and the gate's rules for hosts and origins."""

import json
import sqlite3
from contextlib import closing

import pytest
from starlette.responses import PlainTextResponse
from starlette.testclient import TestClient
from starlette.websockets import WebSocket, WebSocketDisconnect

from app.server.gate import Gate
from app.server.pages import PageGuard, read_grant
from core.storage.tokens import NO_TOKEN_NEEDED, Grant, Role
from quoth import QuothError, UsageError
from quoth.conversations import Conversations
from quoth.feedback import Feedback
from tests.support.commands import run, run_json
from tests.support.cookies import signed_in
from tests.support.files import PROJECT

TLS_PROXY = {"host": "127.0.0.1:8501", "x-forwarded-host": "quoth.example", "origin": "https://quoth.example"}


@pytest.fixture
def stored(open_quoth, home):
    home.mkdir()
    with closing(sqlite3.connect(home / "catalog.db")) as connection:
        connection.executescript((PROJECT / "tests/core/catalogs/3.sql").read_text())
    return open_quoth()


def behind_gate(quoth, exposed=False):
    return TestClient(Gate(PlainTextResponse("page"), quoth.home.tokens, exposed=exposed), follow_redirects=False)


def test_a_token_from_its_making_to_switching_off(quoth, home):
    tokens = quoth.home.tokens
    assert "quoth token create" in run("serve", "--host", "0.0.0.0", status=2).stderr
    secret = run_json("token", "create", "ada", "-c", "a", "-c", "b")["token"]
    assert (tokens.admit(secret), tokens.admit(secret[:-1]), tokens.admit("")) == (
        Grant(1, "ada", Role.READ, ("a", "b")),
        None,
        None,
    )
    with pytest.raises(QuothError, match="still live: ada"):
        tokens.switch_off()

    assert "Nobody can get in" in run("token", "revoke", "ada").stderr
    assert (tokens.admit(secret), tokens.admit("")) == (None, None)
    listed = run_json("token", "list")
    assert listed["required"]
    assert listed["tokens"][0]["revoked"]
    run("token", "off")
    assert tokens.admit("") is NO_TOKEN_NEEDED
    tokens.create("ada")
    assert tokens.admit(secret) is None
    # Last, because closing any handle of these files drops this process's locks on them.
    assert not any(secret.encode() in path.read_bytes() for path in home.glob("catalog.db*"))


def test_a_wrong_call_makes_no_token_and_repeats_no_secret(quoth):
    tokens = quoth.home.tokens
    for arguments in ([""], ["a\nb"], ["a", Role.READ, ["../b"]], ["a", Role.ADMIN, ["b"]]):
        with pytest.raises(UsageError):
            tokens.create(*arguments)
    assert not tokens.required()
    secret = tokens.create("a")
    with pytest.raises(QuothError, match="already"):
        tokens.create("a")
    with pytest.raises(QuothError, match="No live token") as refused:
        tokens.revoke(secret)
    assert secret not in str(refused.value)


def test_stored_tokens_and_their_conversations_open(stored):
    tokens = stored.home.tokens
    assert tokens.admit("quoth_stored") == Grant(1, "ada", Role.WRITE, ("default",))
    assert tokens.admit("quoth_revoked") is None
    titles = {owner: [each.title for each in Conversations(stored, owner).every()] for owner in (None, 1, 2)}
    assert titles == {None: ["What colour is the pump?"], 1: ["Pumps, for Ada"], 2: []}


def test_knowing_an_id_gives_nothing_of_someone_elses(stored):
    own, other = Conversations(stored), Conversations(stored, 1)
    [conversation], [rating] = own.every(), Feedback(stored).every()
    assert (other.find(conversation.id), other.exchanges(conversation.id)) == (None, {})
    with pytest.raises(QuothError, match="has been deleted"):
        other.ask(conversation.id, "Who won the World Cup?")
    assert not list(other.answer(conversation.id, *own.exchange_ids(conversation.id)))
    other.rename(conversation.id, "Mine")
    other.delete(conversation.id)
    Feedback(stored.collection("other")).withdraw(rating.id)
    assert (own.every(), len(own.exchanges(conversation.id)), Feedback(stored).every()) == ([conversation], 1, [rating])


@pytest.mark.parametrize(
    ("headers", "without_tokens", "with_a_token"),
    [
        ({"host": "localhost:8501", "origin": "http://localhost:8501"}, 200, 200),
        ({"host": "[::1]:8501"}, 200, 200),
        ({"host": "quoth.example:8501"}, 403, 200),
        ({"host": "quoth.example", "origin": "https://quoth.example"}, 403, 200),
        (TLS_PROXY, 403, 200),
        ({"host": "127.0.0.1:8501", "x-forwarded-for": "192.0.2.1"}, 403, 200),
        ({"host": "localhost:8501", "origin": "http://elsewhere.example"}, 403, 403),
        ({"host": "localhost:8501", "origin": "http://localhost:9000"}, 403, 403),
        ({"host": "localhost:8501", "origin": "null"}, 403, 403),
    ],
)
def test_hosts_and_origins(quoth, headers, without_tokens, with_a_token):
    client = behind_gate(quoth)
    response = client.get("/", headers=headers)
    assert response.status_code == without_tokens
    assert "default-src 'self'" in response.headers["content-security-policy"]
    quoth.home.tokens.create("a")
    cookie = signed_in(quoth, "a")
    assert client.get("/", headers=headers | cookie).status_code == with_a_token
    assert client.get("/", headers=headers).status_code == {200: 401, 403: 403}[with_a_token]


@pytest.mark.parametrize("end", ["revocation", "sign-out"])
def test_a_socket_gets_its_true_grant_and_no_message_after_its_end(quoth, end):
    async def page(scope, receive, send):
        socket = WebSocket(scope, receive, send)
        await socket.accept()
        async for _ in socket.iter_text():
            await socket.send_json(socket.headers.getlist("x-quoth-grant"))

    tokens = quoth.home.tokens
    claim = json.dumps({"token_id": 1, "name": "a", "role": "admin", "collections": []})
    tokens.create("a")
    headers = signed_in(quoth, "a") | {"x-quoth-grant": claim}
    with TestClient(Gate(PageGuard(page), tokens, exposed=False)).websocket_connect("/", headers=headers) as socket:
        socket.send_text("click")
        assert list(map(read_grant, socket.receive_json())) == [Grant(1, "a", Role.READ)]
        if end == "revocation":
            tokens.revoke("a")
        else:
            behind_gate(quoth).post("/sign-out", headers=headers)
        socket.send_text("click")
        with pytest.raises(WebSocketDisconnect):
            socket.receive_json()
    assert behind_gate(quoth).get("/", headers=headers).status_code == 401  # nor does a copy of the cookie work


def test_switching_tokens_off_does_not_open_a_server_on_the_network(quoth):
    assert behind_gate(quoth, exposed=True).get("/", headers={"host": "localhost"}).status_code == 403


@pytest.mark.parametrize(
    ("target", "followed"),
    [("/why?collection=a+b&chat=1", True), ("//elsewhere.example", False), ("/\\elsewhere.example", False)],
)
def test_signing_in_sets_a_guarded_cookie_and_stays_on_the_site(quoth, target, followed):
    client, secret = behind_gate(quoth), quoth.home.tokens.create("a")
    response = client.post("/sign-in", data={"token": secret, "target": target}, headers=TLS_PROXY)
    assert response.headers["location"] == (target if followed else "/")
    assert {"HttpOnly", "Secure", "SameSite=lax"} <= set(response.headers["set-cookie"].split("; "))
    refused = client.post("/sign-in", data={"token": secret + "x"})
    assert (refused.status_code, secret in refused.text, "set-cookie" in refused.headers) == (401, False, False)
