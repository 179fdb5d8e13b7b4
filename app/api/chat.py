"""Routes that let any OpenAI client talk to a collection as if it were a model."""

import time
from collections.abc import Generator, Iterable
from typing import Any
from uuid import uuid4

from fastapi import APIRouter, HTTPException, Request, Response

from app.api import chat_text, chores, replies, streams
from app.api.bodies import ChatRequest
from app.api.calls import Calling
from app.server.refusals import Json
from quoth import Answer, Filters, Writer

Pieces = Iterable[tuple[Answer, str]]

_LONGEST_LINE = 60_000  # bytes; aiohttp, which Open WebUI reads with, takes 64 or 128 KiB

router = APIRouter(prefix="/v1")


@router.get("/models")
def list_models(caller: Calling) -> dict[str, Any]:
    """Each collection that the token reaches, as a model."""
    return {"object": "list", "data": [_model(status.name) for status in caller.collections()]}


@router.get("/models/{collection}")
def find_model(collection: str, caller: Calling) -> dict[str, Any]:
    """One collection, as a model."""
    if caller.open(collection).name not in {status.name for status in caller.collections()}:
        raise HTTPException(404, "There is no such collection. /v1/models lists them.")
    return _model(collection)


@router.post("/chat/completions", response_model=dict[str, Any], responses=replies.STREAMS)
async def complete_chat(body: ChatRequest, caller: Calling, request: Request) -> Response:
    """Answer the last message, with sources and doubts in the text. `quoth` holds what `/api/ask` would give."""
    quoth = caller.open(body.model)
    question, history = chat_text.conversation(body.messages)
    pieces = _pieces(streams.answers(caller, quoth, question, Filters(), history), question)
    if chore := chores.reply_to(question):
        pieces = (piece for piece in [(Answer(), chore)])
    head = {"id": f"chatcmpl-{uuid4().hex}", "created": int(time.time()), "model": quoth.name}
    if body.stream:
        return await streams.respond(_chunks(head, pieces), caller.threads.answers)
    return _completion(head, [piece async for piece in streams.collect(request, pieces, caller.threads.answers)])


def _model(collection: str) -> dict[str, Any]:
    return {"id": collection, "object": "model", "created": 0, "owned_by": "quoth"}


def _pieces(answers: Iterable[Answer], question: str) -> Generator[tuple[Answer, str], None, None]:
    for answer, new in streams.released(answers):
        if answer.problem and not answer.sentences:
            raise HTTPException(502, answer.problem, {"X-Should-Retry": "false"})  # Quoth has tried three times
        if answer.writer is Writer.LLM and answer.doing and not (answer.sentences or answer.draft):
            continue  # its server may yet refuse, and that gets a status of its own
        yield answer, "".join(chat_text.sentence_text(answer, at) for at in new)
    yield answer, chat_text.closing_text(answer, question)


def _completion(head: dict[str, Any], pieces: Pieces) -> Json:
    answers, texts = zip(*pieces, strict=True)
    message = {"role": "assistant", "content": "".join(texts)}
    return Json(head | {"object": "chat.completion"} | _ending(answers[-1], message=message))


def _chunks(head: dict[str, Any], pieces: Pieces) -> streams.Events:
    head, role = head | {"object": "chat.completion.chunk"}, {"role": "assistant"}
    for answer, text in pieces:  # noqa: B007  (the last one ends the stream)
        choice = {"index": 0, "delta": role | {"content": text}, "finish_reason": None}
        yield streams.event(head | {"choices": [choice]}) if text or role else b""
        role = {}
    yield _last_event(head, answer) + b"data: [DONE]\n\n"


def _last_event(head: dict[str, Any], answer: Answer) -> bytes:
    """Without the passages, the computed rows or the whole `quoth` field, if clients would refuse so long a line."""
    emptied = [each.model_copy(update={"rows": [], "is_cut": True}) for each in answer.computations]
    shorter = (answer, answer.but(hits=[]), answer.but(hits=[], computations=emptied))
    endings = [_ending(each, delta={}) for each in shorter]
    events = (streams.event(head | ending) for ending in (*endings, {"choices": endings[0]["choices"]}))
    return next(event for event in events if len(event) <= _LONGEST_LINE)


def _ending(answer: Answer, **content: dict[str, str]) -> dict[str, Any]:
    choice = {"index": 0, **content, "finish_reason": "stop" if answer.complete else "length"}
    return {"choices": [choice], "quoth": answer.to_json()}
