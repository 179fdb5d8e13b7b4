"""Refuses what is too large or too much before any work is done on it."""

import asyncio

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.server import paths
from app.server.refusals import refusal
from core.settings import Settings

BODY_PATIENCE_SECONDS = 30
_LARGEST_JSON = 10**6  # bytes
_FORM_OVERHEAD = 10**5
_BUSY = "Quoth is busy with as many requests as server.max_requests allows. Try again in a moment."
_RETRY = {"Retry-After": "1"}


def too_large_an_upload(megabytes: int) -> str:
    return f"The upload is larger than {megabytes} MB. Send less at a time, or raise ingest.max_megabytes."


class Limits:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._megabytes = settings.ingest.max_megabytes
        self._free = settings.server.max_requests  # only the event loop's thread touches it

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        largest, too_large = self._largest(scope["path"])
        received, is_whole = 0, False

        async def receive_counted() -> Message:
            """A request gives up its place while its body is awaited, so slow senders keep nobody out."""
            nonlocal received, is_whole
            if is_whole:
                return await receive()
            self._free += 1
            try:
                async with asyncio.timeout(BODY_PATIENCE_SECONDS):
                    message = await receive()
            except TimeoutError:
                raise HTTPException(408, "The request's body stopped coming. Send it again.") from None
            finally:
                self._free -= 1
            received, is_whole = received + len(message.get("body", b"")), not message.get("more_body")
            if received > largest:  # a body need not say how long it is
                raise HTTPException(413, too_large)
            if is_whole and self._free < 0:
                raise HTTPException(429, _BUSY, _RETRY)
            return message

        if int(Headers(scope=scope).get("content-length", 0)) > largest:
            await refusal(413, too_large)(scope, receive, send)
        elif scope["path"] in (paths.HEALTH, paths.METRICS):  # which are wanted most when the server is full
            await self._app(scope, receive, send)
        elif self._free <= 0:
            await refusal(429, _BUSY, _RETRY)(scope, receive, send)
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
