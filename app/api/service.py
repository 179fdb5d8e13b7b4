"""Routes about the server itself."""

from fastapi import APIRouter, HTTPException, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from app.api.calls import Calling
from app.server import paths
from app.templates import render

router = APIRouter()


@router.get(paths.HEALTH)
async def health() -> dict[str, str]:
    """200 while the server runs and its catalog can be read. It needs no token."""
    return {"status": "ok"}  # the gate has just read the catalog


@router.get(
    paths.METRICS, response_class=Response, responses={200: {"content": {"text/plain": {"schema": {"type": "string"}}}}}
)
def metrics(request: Request, caller: Calling) -> Response:
    """For Prometheus. It needs a token that is not limited to collections."""
    if caller.grant.collections:
        raise HTTPException(403, "Metrics cover every collection. Use a token that is not limited to some.")
    return Response(generate_latest(request.app.state.registry), media_type=CONTENT_TYPE_LATEST)


@router.get(paths.REFERENCE, include_in_schema=False)
def reference(request: Request) -> Response:
    return render("reference.html", spec=request.app.openapi())
