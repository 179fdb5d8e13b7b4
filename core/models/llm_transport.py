"""Sends one request for a chat completion. It runs in an event loop, so that Stop can hang up at any moment."""

import queue
from collections.abc import Iterator
from concurrent.futures import wait
from typing import Any

import anyio
from anyio.from_thread import start_blocking_portal

from core.background import raise_if_stopped
from core.proxies import direct_mounts

_RETRIES = 2  # the client's own, with back-off, for a 429, a 5xx or a time-out before the reply begins
_BETWEEN_BATCHES = 0.05  # seconds; the caller reads the whole reply anew after each


def exchange(options: dict[str, Any], body: dict[str, Any], timeout: float) -> Iterator[list[Any]]:
    """The JSON of the reply, or of its chunks in batches. `options` are those of OpenAI's client."""
    arrived: queue.SimpleQueue[Any] = queue.SimpleQueue()
    with start_blocking_portal() as portal:
        request = portal.start_task_soon(_request, options, body, timeout, arrived)
        try:
            while not (request.done() and arrived.empty()):
                raise_if_stopped()
                if batch := [arrived.get() for _ in range(arrived.qsize())]:
                    yield batch
                wait([request], _BETWEEN_BATCHES)
            request.result()
        finally:
            request.cancel()


async def _request(
    options: dict[str, Any], body: dict[str, Any], timeout: float, arrived: queue.SimpleQueue[Any]
) -> None:
    """The client's own time-out starts again with each byte, and some servers send comments for ever."""
    import openai

    http = openai.DefaultAsyncHttpxClient(mounts=direct_mounts(options["base_url"]))
    async with openai.AsyncOpenAI(**options, timeout=timeout, max_retries=_RETRIES, http_client=http) as client:
        if not body.get("stream"):
            with anyio.fail_after((_RETRIES + 1) * timeout):
                arrived.put(await client.post("/chat/completions", cast_to=object, body=body))
            return
        chunks = await client.post(
            "/chat/completions", cast_to=object, body=body, stream=True, stream_cls=openai.AsyncStream[object]
        )
        async with chunks:
            with anyio.fail_after(timeout) as silence:
                async for chunk in chunks:
                    arrived.put(chunk)
                    silence.deadline = anyio.current_time() + timeout
