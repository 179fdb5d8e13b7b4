"""Routes that list tables and query them."""

from dataclasses import asdict

from fastapi import APIRouter, Response

from app.api import replies
from app.api.bodies import SqlRequest
from app.api.calls import Calling, CollectionName, unless_empty
from app.server.refusals import Json

router = APIRouter(prefix="/api")


@router.get("/tables", response_model=replies.Tables)
def list_tables(caller: Calling, collection: CollectionName = None) -> Response:
    """A collection's tables, as `quoth tables --json` gives them."""
    quoth = caller.open(collection)
    with unless_empty(quoth):
        return Json({"tables": list(map(asdict, quoth.tables()))})


@router.post("/sql", response_model=replies.Rows)
def sql(body: SqlRequest, caller: Calling) -> Response:
    """Run a read-only query over a collection's tables, as `quoth sql --json` does."""
    quoth = caller.open(body.collection)
    with unless_empty(quoth):
        return Json(quoth.sql(body.query, body.filters()).to_json())
