"""Holds Streamlit's own routes to the visitor's grant, and hands that grant to the pages."""

import json
from dataclasses import asdict

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.api.errors import refusal
from quoth.tokens import Grant, Role

_GRANT_HEADER = "x-quoth-grant"
USER_KEY = "grant"
# Streamlit puts the header into `st.user`, and lets a socket resume a session only where that is the same.
STREAMLIT_OPTIONS = {"server.trustedUserHeaders": json.dumps({_GRANT_HEADER: USER_KEY})}


def read_grant(value: object) -> Grant:
    fields = json.loads(str(value))
    return Grant(fields["token_id"], fields["name"], Role(fields["role"]), tuple(fields["collections"]))


def owned(media_type: str, grant: Grant) -> str:
    """Streamlit gives a download to anyone who knows its hash. The type is the one label that comes back with it."""
    return f"{media_type}; {_owner(grant)}"


class PageGuard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        path, grant = scope["path"], scope["state"]["grant"]
        MutableHeaders(scope=scope)[_GRANT_HEADER] = json.dumps(asdict(grant))  # in place of any that was sent
        if scope["type"] == "websocket":
            await self._app(scope, receive, send)
        elif path.startswith("/_stcore/upload_file") and not grant.may(Role.WRITE):
            await refusal(403, "This token is read-only. Ask for one made with --write.")(scope, receive, send)
        elif path.startswith("/_stcore/metrics"):
            await refusal(404, "There is nothing here. Quoth's metrics are at /metrics.")(scope, receive, send)
        elif path.startswith("/media"):
            await self._own_media(grant, scope, receive, send)
        else:
            await self._app(scope, receive, send)

    async def _own_media(self, grant: Grant, scope: Scope, receive: Receive, send: Send) -> None:
        allowed = False

        async def send_if_own(message: Message) -> None:
            nonlocal allowed
            if message["type"] == "http.response.start":
                allowed = _owner(grant) in Headers(scope=message).get("content-type", "").split("; ")
            if allowed:
                await send(message)

        await self._app(scope, receive, send_if_own)
        if not allowed:
            await refusal(404, "There is no such download. Click its button again.")(scope, receive, send)


def _owner(grant: Grant) -> str:
    return f"owner={grant.token_id or 0}"
