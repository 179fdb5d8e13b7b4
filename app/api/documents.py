"""Routes that list, add and remove documents."""

from dataclasses import asdict
from functools import partial
from typing import Annotated, Any

from anyio import to_thread
from fastapi import APIRouter, HTTPException, Query, Request, Response
from starlette.datastructures import UploadFile

from app.api import replies
from app.api.calls import Caller, Calling, CollectionName, unless_empty
from app.api.limits import too_large_an_upload
from app.server import paths
from app.server.refusals import Json
from core.storage.collections import CollectionStatus
from core.storage.tokens import Role
from ingestion.sources.uploads import require_replaceable
from quoth import QuothError, UsageError, listing

_MOST_FILES = 100
_FILES = {"type": "array", "items": {"type": "string", "format": "binary"}, "description": "As `curl -F file=@a.pdf`."}
_FORM = {"multipart/form-data": {"schema": {"type": "object", "properties": {"file": _FILES}, "required": ["file"]}}}

router = APIRouter()


@router.get("/api/collections")
def list_collections(caller: Calling) -> dict[str, list[CollectionStatus]]:
    """The `collections` that the token reaches, as in `quoth status --json`."""
    return {"collections": caller.collections()}


@router.get(paths.DOCUMENTS, response_model=replies.Documents)
def list_documents(caller: Calling, collection: CollectionName = None) -> Response:
    """A collection's documents, as `quoth list --json` gives them. One that could not be read has its `error`."""
    quoth = caller.open(collection)
    with unless_empty(quoth):
        return Json(listing.documents_json(quoth))


# The form is read by hand, since FastAPI would take in every byte before the token's role is looked at.
@router.post(
    paths.DOCUMENTS,
    status_code=202,
    response_model=replies.Uploaded,
    openapi_extra={"requestBody": {"required": True, "content": _FORM}},
)
async def upload(
    request: Request,
    caller: Calling,
    collection: CollectionName = None,
    replace: Annotated[bool, Query(description="Replace uploads of the same names. By default both are kept.")] = False,
    source: Annotated[str, Query(description="With `replace` and one file: which of its namesakes it replaces.")] = "",
) -> Response:
    """Add files. They are read in the background. Needs a write token."""
    quoth = caller.open(collection, Role.WRITE)
    megabytes = quoth.settings.ingest.max_megabytes

    def hand_over(files: list[UploadFile]) -> Response:
        if source and (not replace or len(files) > 1):
            raise UsageError("`source` says which upload one file replaces. Send it with one file and `replace=true`.")
        for file in files if replace else ():
            require_replaceable(quoth.home, quoth.name, file.filename or "", file.file.read(), source)
            file.file.seek(0)
        add = partial(caller.served.indexer.add, quoth.name, replace=replace, source=source)
        receipts = [asdict(add(file.filename or "", file.file.read())) for file in files]
        return Json(_progress(caller, quoth.name) | {"files": receipts}, 202)

    async with request.form(max_files=_MOST_FILES) as form:
        files = [value for _, value in form.multi_items() if isinstance(value, UploadFile)]
        # A `collection` among the fields would be ignored, and the files would land in another.
        if not files or len(files) < len(form.multi_items()):
            raise UsageError("Send a form that holds only files, as `curl -F file=@a.pdf URL?collection=NAME` does.")
        if any((file.size or 0) > megabytes * 10**6 for file in files):
            raise HTTPException(413, too_large_an_upload(megabytes))
        return await to_thread.run_sync(hand_over, files, limiter=caller.threads.uploads)


@router.delete(paths.DOCUMENTS, response_model=replies.Removed)
def remove_document(
    source: Annotated[str, Query(description="The document's whole `source`, or its `location`.")],
    caller: Calling,
    collection: CollectionName = None,
) -> Response:
    """Forget a document. No search that begins after the reply finds it. Needs a write token."""
    quoth = caller.open(collection, Role.WRITE)
    with unless_empty(quoth):
        location = listing.named(quoth, source).location
        try:
            sources = quoth.remove(location, exactly=True)
        except QuothError:
            listing.named(quoth, location)  # a 404 if someone else was quicker
            raise
    return Json({"removed": len(sources), "sources": sources})


@router.get("/api/progress", response_model=replies.Progress)
def progress(caller: Calling, collection: CollectionName = None) -> Response:
    """What is still to be read or embedded. Keyword search finds a file once it has left `waiting`."""
    return Json(_progress(caller, caller.open(collection).name))


def _progress(caller: Caller, collection: str) -> dict[str, Any]:
    activity = caller.served.indexer.activity(collection)
    return {"busy": activity.busy} | asdict(activity)
