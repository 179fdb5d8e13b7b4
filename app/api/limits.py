"""Refuses what is too large or too much before any work is done on it."""

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.api import paths
from app.api.errors import refusal
from core.settings import Settings

_LARGEST_JSON = 10**6  # bytes
_FORM_OVERHEAD = 10**5


def too_large_an_upload(megabytes: int) -> str:
    return f"The upload is larger than {megabytes} MB. Send less at a time, or raise ingest.max_megabytes."


class Limits:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._megabytes = settings.ingest.max_megabytes
        self._free = settings.server.max_requests  # only the event loop's thread touches it

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        largest, too_large = self._largest(scope["path"])
        received = 0

        async def receive_counted() -> Message:
            """For a body that does not say how long it is."""
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > largest:
                raise HTTPException(413, too_large)
            return message

        if int(Headers(scope=scope).get("content-length", 0)) > largest:
            await refusal(413, too_large)(scope, receive, send)
        elif scope["path"] in (paths.HEALTH, paths.METRICS):  # which are wanted most when the server is full
            await self._app(scope, receive, send)
        elif not self._free:
            busy = "Quoth is busy with as many requests as server.max_requests allows. Try again in a moment."
            await refusal(429, busy, {"Retry-After": "1"})(scope, receive, send)
        else:
            self._free -= 1
            try:
                await self._app(scope, receive_counted, send)
            finally:
                self._free += 1

    def _largest(self, path: str) -> tuple[int, str]:
        if path == paths.DOCUMENTS:
            return self._megabytes * 10**6 + _FORM_OVERHEAD, too_large_an_upload(self._megabytes)
        return _LARGEST_JSON, "The request is larger than 1 MB. Shorten it, or leave out early messages."
