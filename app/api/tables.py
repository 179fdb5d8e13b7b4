"""Routes that list tables and query them."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Annotated

from anyio import to_thread
from fastapi import APIRouter, HTTPException, Query, Request, Response

from app.api import replies, streams
from app.api.bodies import SOURCES, SqlRequest, Words
from app.api.calls import Calling, CollectionName, unless_empty
from app.server.refusals import Json
from core.background import until
from quoth import Filters

router = APIRouter(prefix="/api")


@router.get("/tables", response_model=replies.Tables)
async def list_tables(
    caller: Calling,
    sources: Annotated[Words, Query(default_factory=list, description=SOURCES)],
    collection: CollectionName = None,
) -> Response:
    """A collection's tables, as `quoth tables --json` gives them."""
    quoth = caller.open(collection)

    def read() -> Json:
        with unless_empty(quoth):
            return Json({"tables": list(map(asdict, quoth.tables(Filters(sources))))})

    return await to_thread.run_sync(read, limiter=caller.threads.answers)


@router.post("/sql", response_model=replies.Rows)
async def sql(body: SqlRequest, caller: Calling, request: Request) -> Response:
    """Run a read-only query over a collection's tables, as `quoth sql --json` does."""
    quoth = caller.open(body.collection)

    def run() -> Iterator[Json | None]:
        yield None  # comes again while the query runs, each time a chance to notice that the caller has left
        with unless_empty(quoth):
            yield Json(quoth.sql(body.query, body.filters()).to_json())

    states = streams.collect(request, until(caller.served.stopping, run()), caller.threads.answers)
    if not (ready := [each async for each in states if each]):
        raise HTTPException(503, "Quoth is stopping. Ask again when it is back.")
    return ready[0]
