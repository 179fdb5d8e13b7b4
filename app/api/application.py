"""Puts the API together. It trusts the gate before it to have checked the caller."""

from importlib.metadata import version

from fastapi import FastAPI
from prometheus_client import CollectorRegistry

from app.api import chat, documents, errors, questions, replies, service, tables
from app.api.calls import Threads
from app.api.limits import Limits
from app.server import paths
from app.server.shared import Served

_DESCRIPTION = (
    "Once a token has been made, send one as `Authorization: Bearer TOKEN`. "
    "Every failure is a `Failure` with one line on its cause and remedy."
)


def build(served: Served, registry: CollectorRegistry) -> FastAPI:
    api = FastAPI(
        title="Quoth's API",
        version=version("quoth"),
        description=_DESCRIPTION,
        openapi_url=paths.SPECIFICATION,
        docs_url=None,  # FastAPI's own pages load their scripts from elsewhere
        redoc_url=None,
        redirect_slashes=False,  # a redirect would name the address behind a proxy
        responses=replies.FAILURES,
        exception_handlers=errors.HANDLERS,
        generate_unique_id_function=lambda route: route.name,
        telemetry={"auto_configure": False},
    )
    settings = served.quoth.settings
    api.state.served, api.state.registry, api.state.threads = served, registry, Threads(settings.server)
    api.add_middleware(Limits, settings)
    for routes in (questions, tables, documents, chat, service):
        api.include_router(routes.router)
    return api
