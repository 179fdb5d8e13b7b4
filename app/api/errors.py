"""The status and the words for each kind of failure."""

import logging
from typing import Any

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request

from app.server import paths
from app.server.refusals import Json, refusal
from core.errors import QuothError, UsageError
from ingestion.sources.uploads import WhichUploadError
from quoth.listing import NoSuchDocumentError

_LONGEST_FIELD = 80

log = logging.getLogger("quoth")


def explain(error: Exception) -> tuple[int, str]:
    match error:
        case HTTPException(status_code=404, detail="Not Found"):
            return 404, f"The API has no such path. {paths.REFERENCE} lists them."
        case HTTPException(status_code=405):
            return 405, f"This path does not take that method. {paths.REFERENCE} lists them."
        case HTTPException(status_code=400):  # a body that no parser could read
            return 422, f"{error.detail.rstrip('.')}. {paths.REFERENCE} shows what to send."
        case HTTPException():
            return error.status_code, error.detail
        case RequestValidationError():
            return 422, _first_fault(error)
        case WhichUploadError():
            return 409, f"{error} Send it alone, and name one of them as `source`."
        case UsageError():
            return 422, str(error)
        case NoSuchDocumentError():
            return 404, str(error)
        case ClientDisconnect():
            return 400, "The request broke off. Send it again."
        case QuothError():
            log.warning("%s", error)
            return 503, str(error)
    return 500, "Quoth has failed. Its log tells why."


async def _respond(request: Request, error: Exception) -> Json:
    return refusal(*explain(error), error.headers if isinstance(error, HTTPException) else None)


HANDLERS: dict[Any, Any] = dict.fromkeys(
    (HTTPException, RequestValidationError, QuothError, ClientDisconnect, Exception), _respond
)


def _first_fault(error: RequestValidationError) -> str:
    fault = error.errors()[0]
    if fault["type"] == "json_invalid" or tuple(fault["loc"]) == ("body",):
        return "The body is not a JSON object. Send one, with `Content-Type: application/json`."
    field = ".".join(map(str, fault["loc"][1:]))[:_LONGEST_FIELD]
    return f"`{field}` is wrong: {fault['msg']}. {paths.REFERENCE} lists the fields."
