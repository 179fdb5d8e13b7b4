"""Routes that search and ask."""

from collections import deque
from collections.abc import Iterable

from anyio import to_thread
from fastapi import APIRouter, Response

from app.api import replies, streams
from app.api.bodies import AskRequest, SearchRequest
from app.api.calls import Calling, unless_empty
from app.api.errors import Json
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


@router.post("/ask", response_model=replies.Answer, responses=replies.STREAMS)
async def ask(body: AskRequest, caller: Calling) -> Response:
    """Answer a question, as `quoth ask --json` does. Nothing is stored."""
    history = [turn.as_turn() for turn in body.history]
    answers = streams.answers(caller, caller.open(body.collection), body.question, body.filters(), history)
    if body.stream:
        return await streams.respond(_events(answers), caller.threads.answers)
    return await to_thread.run_sync(lambda: Json(deque(answers, maxlen=1)[0].to_json()), limiter=caller.threads.answers)


def _events(answers: Iterable[Answer]) -> streams.Events:
    for answer, new in streams.released(answers):
        sentences = answer.to_json()["sentences"] if new else []
        gaps = {at: answer.sentences[at].gap if at else answer.sentences[at].gap.lstrip() for at in new}
        yield b"".join(streams.event(sentences[at] | {"gap": gap}, "sentence") for at, gap in gaps.items())
    yield streams.event(answer.to_json(), "answer")
