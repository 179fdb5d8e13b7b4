"""What a route works with: the caller's grant, the collections within it, and threads."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from threading import BoundedSemaphore
from typing import Annotated

from anyio import CapacityLimiter
from fastapi import Depends, HTTPException, Query, Request
from fastapi.security import HTTPBearer

from app.api.bodies import COLLECTION
from app.server.shared import Served
from core.settings import ServerSettings
from core.storage.collections import CollectionStatus
from core.storage.tokens import Grant, Role
from core.system import cores
from quoth import Quoth, QuothError, UsageError


class Threads:
    """Kinds of work that must not wait for one another."""

    def __init__(self, limits: ServerSettings) -> None:
        self.searches = CapacityLimiter(2 * cores())  # more would only fight for the GIL, and take memory
        self.answers = CapacityLimiter(limits.max_requests)  # these mostly wait for an LLM
        self.questions = BoundedSemaphore(limits.max_questions)  # places in the built-in model's queue
        self.uploads = CapacityLimiter(1)  # each holds its file in memory


@dataclass(frozen=True)
class Caller:
    grant: Grant
    served: Served
    threads: Threads

    def open(self, collection: str | None, role: Role = Role.READ) -> Quoth:
        """A collection out of reach gets the same refusal whether or not it exists."""
        quoth = self.served.quoth
        name = self.grant.default_collection(quoth.name) if collection is None else collection
        if not self.grant.reaches(name):
            raise HTTPException(403, f"This token is only for: {', '.join(self.grant.collections)}. Name one of those.")
        if not self.grant.may(role):
            raise HTTPException(403, "This token is read-only. Ask for one made with --write.")
        try:
            return quoth.collection(name)
        except UsageError:
            raise UsageError("A collection's name has up to 64 letters, digits, spaces, dots and hyphens.") from None

    def collections(self) -> list[CollectionStatus]:
        return [status for status in self.served.quoth.status() if self.grant.reaches(status.name)]


@contextmanager
def unless_empty(quoth: Quoth) -> Iterator[None]:
    """Asks only after a failure, since documents can go at any moment."""
    try:
        yield
    except UsageError:
        raise
    except QuothError:
        if (found := quoth.home.collections.find(quoth.name)) and not found.generation.is_empty():
            raise
        remedy = "Upload some, or choose one from /api/collections."
        raise HTTPException(404, f"The collection '{quoth.name}' has no documents. {remedy}") from None


# The gate has checked the token. HTTPBearer stands here to put it into the specification.
async def _caller(request: Request, _: Annotated[object, Depends(HTTPBearer(auto_error=False))]) -> Caller:
    return Caller(request.state.grant, request.app.state.served, request.app.state.threads)


Calling = Annotated[Caller, Depends(_caller)]
CollectionName = Annotated[str | None, Query(description=COLLECTION)]
