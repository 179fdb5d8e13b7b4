"""Holds Streamlit's own routes to the visitor's grant, and hands that grant to the pages."""

import json
from dataclasses import asdict

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Receive, Scope, Send

from app.server.refusals import refusal
from core.storage.tokens import Grant, Role

_GRANT_HEADER = "x-quoth-grant"
USER_KEY = "grant"
# Streamlit puts the header into `st.user`, and lets a socket resume a session only where that is the same.
STREAMLIT_OPTIONS = {"server.trustedUserHeaders": json.dumps({_GRANT_HEADER: USER_KEY})}


def read_grant(value: object) -> Grant:
    fields = json.loads(str(value))
    return Grant(fields["token_id"], fields["name"], Role(fields["role"]), tuple(fields["collections"]))


class PageGuard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        path, grant = scope["path"], scope["state"]["grant"]
        MutableHeaders(scope=scope)[_GRANT_HEADER] = json.dumps(asdict(grant))  # in place of any that was sent
        if path.startswith("/_stcore/upload_file") and not grant.may(Role.WRITE):
            await refusal(403, "This token is read-only. Ask for one made with --write.")(scope, receive, send)
        elif path.startswith(("/_stcore/metrics", "/media")):  # Streamlit gives media to anyone who asks
            await refusal(404, "There is nothing here. Quoth's metrics are at /metrics.")(scope, receive, send)
        else:
            await self._app(scope, receive, send)
