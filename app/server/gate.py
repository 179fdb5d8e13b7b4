"""Stands before every route. What it lets through has its grant in `request.state`."""

import logging
from collections.abc import Awaitable, Callable
from functools import partial

from anyio import CapacityLimiter, to_thread
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.server import origins, paths, sign_in
from app.server.refusals import refusal
from app.server.sockets import while_admitted
from core.errors import QuothError
from core.storage.tokens import NO_TOKEN_NEEDED, Grant, Tokens

_ENDED = "Your token has been revoked, or your sign-in has ended."
_LOOKUPS = 4  # threads of its own, so that a refusal never waits behind slow answers
_RESPONSE_HEADERS = {
    # A second guard, behind the escaping of text: the browser fetches nothing from elsewhere, and no site frames it.
    "content-security-policy": "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
}

Admit = Callable[[], Awaitable[Grant | None]]

log = logging.getLogger("quoth")


class Gate:
    def __init__(self, app: ASGIApp, tokens: Tokens, *, exposed: bool) -> None:
        """An `exposed` server listens beyond loopback."""
        self._app, self._tokens, self._exposed = app, tokens, exposed
        self._sign_in = sign_in.build(tokens)
        self._lookups = CapacityLimiter(_LOOKUPS)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        handler = await self._handler(HTTPConnection(scope))
        if scope["type"] == "websocket" and isinstance(handler, Response):
            await send({"type": "websocket.close"})
        else:
            await handler(scope, receive, partial(_send_with_headers, send))

    async def _handler(self, connection: HTTPConnection) -> ASGIApp:
        path, (secret, admit) = connection.scope["path"], self._credentials(connection)
        is_socket = connection.scope["type"] == "websocket"
        try:
            grant = await admit()
        except QuothError as error:
            log.warning("%s", error)
            return refusal(503, "Quoth cannot read its catalog. Its log tells why.")
        if grant is NO_TOKEN_NEEDED:
            # Tokens can be switched off under a running server, and any program can claim to ask for localhost.
            if self._exposed or not origins.is_local(connection.headers):
                return refusal(403, "Quoth answers only on its own machine until `quoth token create` has been run.")
        elif not origins.is_same_origin(connection.headers):
            return refusal(403, "Quoth does not answer pages of other sites. A proxy must pass on the Host header.")
        if not is_socket and path in sign_in.PATHS:
            return self._sign_in
        if not is_socket and path == paths.HEALTH:
            return self._app
        if not grant and paths.is_for_programs(path):
            cause = "That token is unknown or has been revoked." if secret else "This needs a token."
            return refusal(401, f"{cause} Send a live one as `Authorization: Bearer TOKEN`.")
        if not grant:
            return sign_in.form(sign_in.target_of(connection), _ENDED if secret else "")
        connection.state.grant = grant
        if is_socket:
            return while_admitted(self._app, partial(_still_holds, admit, grant))
        return self._app

    def _credentials(self, connection: HTTPConnection) -> tuple[str, Admit]:
        """The API takes no cookie, so no browser can be led to call it."""
        scheme, _, secret = connection.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            secret = secret.strip()
            look_up: Callable[[str], Grant | None] = self._tokens.admit
        else:
            cookies = {} if paths.is_for_programs(connection.scope["path"]) else connection.cookies
            secret, look_up = cookies.get(sign_in.COOKIE, ""), self._tokens.admit_sign_in
        return secret, partial(to_thread.run_sync, look_up, secret, limiter=self._lookups)


async def _still_holds(admit: Admit, grant: Grant) -> bool:
    try:
        return await admit() == grant
    except QuothError:
        return False


async def _send_with_headers(send: Send, message: Message) -> None:
    if message["type"] == "http.response.start":
        headers = MutableHeaders(scope=message)
        for name, value in _RESPONSE_HEADERS.items():
            headers.setdefault(name, value)
    await send(message)
