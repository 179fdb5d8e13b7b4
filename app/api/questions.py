"""Routes that search and ask."""

from collections.abc import Iterable

from anyio import to_thread
from fastapi import APIRouter, Request, Response

from app.api import replies, streams
from app.api.bodies import AskRequest, SearchRequest
from app.api.calls import Calling, unless_empty
from app.server.refusals import Json
from quoth import Answer

router = APIRouter(prefix="/api")


@router.post("/search", response_model=replies.Results)
async def search(body: SearchRequest, caller: Calling) -> Response:
    """Find passages, as `quoth search --json` does."""
    quoth = caller.open(body.collection)

    def find() -> Json:
        with unless_empty(quoth):
            return Json(quoth.search(body.query, body.filters(), **body.options()).to_json())

    return await to_thread.run_sync(find, limiter=caller.threads.searches)


@router.post("/ask", response_model=Answer, responses=replies.STREAMS)
async def ask(body: AskRequest, caller: Calling, request: Request) -> Response:
    """Answer a question, as `quoth ask --json` does. Nothing is stored."""
    history = [turn.as_turn() for turn in body.history]
    answers = streams.answers(caller, caller.open(body.collection), body.question, body.filters(), history)
    if body.stream:
        return await streams.respond(_events(answers), caller.threads.answers)
    *_, final = [answer async for answer in streams.collect(request, answers, caller.threads.answers)]
    return Json(final.to_json())


def _events(answers: Iterable[Answer]) -> streams.Events:
    for answer, new in streams.released(answers):
        sentences = answer.to_json()["sentences"] if new else []
        gaps = {at: answer.sentences[at].gap if at else answer.sentences[at].gap.lstrip() for at in new}
        yield b"".join(streams.event(sentences[at] | {"gap": gap}, "sentence") for at, gap in gaps.items())
    yield streams.event(answer.to_json(), "answer")
