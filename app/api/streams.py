"""Answers as server-sent events. What has been sent cannot be taken back, so only whole, checked sentences go."""

import json
from collections.abc import AsyncIterator, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import islice
from typing import Any, TypeVar

from anyio import CapacityLimiter, to_thread
from fastapi import HTTPException, Request
from fastapi.sse import format_sse_event
from starlette.background import BackgroundTask
from starlette.responses import StreamingResponse

from app.api.calls import Caller, unless_empty
from app.api.errors import explain
from app.server.refusals import error_json
from quoth import Answer, Filters, Quoth, QuothError, Turn

T = TypeVar("T")
Events = Generator[bytes, None, None]


def answers(
    caller: Caller, quoth: Quoth, question: str, filters: Filters, history: Sequence[Turn]
) -> Generator[Answer, None, None]:
    """Ends at once when the server stops, which would otherwise wait for a silent LLM."""
    stopping = caller.served.stopping
    with _place_in_queue(caller, quoth), unless_empty(quoth):
        yield from quoth.stream(question, filters, history, stop=stopping)
    if stopping.is_set():
        raise HTTPException(503, "Quoth is stopping. Ask again when it is back.")


@contextmanager
def _place_in_queue(caller: Caller, quoth: Quoth) -> Iterator[None]:
    """The built-in model takes one question at a time, so a long queue would be minutes of waiting."""
    is_queued = quoth.settings.writes_built_in and not quoth.home.models.built_in().absence
    if is_queued and not caller.threads.questions.acquire(blocking=False):
        busy = "The built-in model has as many questions waiting as server.max_questions allows. Try again shortly."
        raise HTTPException(429, busy, {"Retry-After": "10"})
    try:
        yield
    finally:
        if is_queued:
            caller.threads.questions.release()


async def collect(request: Request, items: Generator[T, None, None], threads: CapacityLimiter) -> AsyncIterator[T]:
    """Gives up when the caller has left, so that the model is free for those who still wait."""
    with closing(items):
        while batch := await to_thread.run_sync(lambda: list(islice(items, 1)), limiter=threads):
            if await request.is_disconnected():
                raise HTTPException(499, "The caller has left.")
            yield batch[0]


def released(growing: Iterable[Answer]) -> Iterator[tuple[Answer, range]]:
    """Each state of the answer, with the positions of the sentences that have become final since the last."""
    sent = 0
    for answer in growing:
        new = range(sent, len(answer.sentences) if answer.settled else 0)
        sent += len(new)
        yield answer, new


def event(data: Any, name: str | None = None) -> bytes:
    return format_sse_event(data_str=json.dumps(data), event=name)


async def respond(events: Events, threads: CapacityLimiter) -> StreamingResponse:
    """`events` yields empty ones too: each is a chance to notice that the caller has left, and to stop the LLM."""

    async def following() -> bytes | None:
        return await to_thread.run_sync(lambda: next(events, None), limiter=threads)

    async def body(chunk: bytes | None) -> AsyncIterator[bytes]:
        try:
            while chunk is not None:
                if chunk:
                    yield chunk
                chunk = await following()
        except (QuothError, HTTPException) as error:
            yield event(error_json(*explain(error)), "error")

    return StreamingResponse(
        body(await following()),  # before the status line, so that a refusal gets its own
        media_type="text/event-stream",
        headers={"X-Accel-Buffering": "no"},  # or nginx holds the sentences back
        background=BackgroundTask(events.close),
    )
