"""Calls a Qdrant server: again while it is busy or out of reach, and with one clear line when that fails."""

import re
from collections.abc import Callable
from http import HTTPStatus
from typing import TypeVar

import tenacity
from qdrant_client import QdrantClient, models
from qdrant_client.common.client_exceptions import QdrantException
from qdrant_client.http.exceptions import ApiException, ResponseHandlingException, UnexpectedResponse

from core.errors import QuothError, UsageError, first_line
from core.proxies import direct_mounts
from core.redaction import public_address, redacted
from core.settings import QdrantSettings

OLDEST = (1, 19)  # the first that can count IDF exactly
FIRST_WAIT_SECONDS = 0.25
_LONGEST_WAIT_SECONDS = 30
_ATTEMPTS = 5
_PASSING = {408, 429, 500, 502, 503, 504}  # a cluster answers 500 while it elects a leader

T = TypeVar("T")


class MissingError(QuothError):
    """The server has no such collection."""


class _UnfinishedError(ApiException):
    """The server took a write, and gave up waiting for it."""


class Server:
    def __init__(self, settings: QdrantSettings) -> None:
        self.settings = settings
        self._name = f"Qdrant at {public_address(settings.url or '')}"
        self._key = settings.api_key.get_secret_value().strip() if settings.api_key else ""
        self._recent = False
        if not (self._key.isascii() and self._key.isprintable()):
            raise UsageError("The setting qdrant.api_key holds characters that no key has. Copy it again.")
        try:
            self._client = QdrantClient(
                url=settings.url,
                port=None,  # the address says it all
                headers={"api-key": self._key} if self._key else None,  # `api_key` would print a warning on http
                timeout=settings.timeout,
                mounts=direct_mounts(settings.url or ""),
                check_compatibility=False,
                cloud_inference=True,  # or the client searches each request for texts to embed; there are none
            )
        except ValueError:
            raise UsageError("The setting qdrant.url is wrong. Write it as https://host:6333.") from None

    def call(self, request: Callable[[QdrantClient], T]) -> T:
        """`request` must do no harm if it arrives twice."""
        if not self._recent:
            self._require_recent()
        return self._persist(request)

    def update(self, request: Callable[[QdrantClient], models.UpdateResult]) -> None:
        """Returns only when searches see the change."""

        def completed(client: QdrantClient) -> None:
            if request(client).status != models.UpdateStatus.COMPLETED:
                raise _UnfinishedError

        self.call(completed)

    def close(self) -> None:
        self._client.close()

    def _require_recent(self) -> None:
        try:
            version = self._persist(QdrantClient.info).version
        except MissingError:
            raise self._not_qdrant() from None
        if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST:
            raise QuothError(
                f"{self._name} is version {version}, and Quoth needs {OLDEST[0]}.{OLDEST[1]} or later. Upgrade it."
            )
        self._recent = True

    def _persist(self, request: Callable[[QdrantClient], T]) -> T:
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(_may_pass),
            stop=tenacity.stop_after_attempt(_ATTEMPTS) | tenacity.stop_after_delay(2 * self.settings.timeout),
            wait=_wait,
            reraise=True,
        )
        try:
            return retrying(request, self._client)
        except (ApiException, QdrantException) as error:
            raise self._explain(error) from None
        except (ValueError, AssertionError):  # what the client makes of a reply that is not Qdrant's
            raise self._not_qdrant() from None

    def _explain(self, error: Exception) -> QuothError:
        status = error.status_code if isinstance(error, UnexpectedResponse) else None
        if isinstance(error, QdrantException) or status == HTTPStatus.TOO_MANY_REQUESTS:
            return QuothError(f"{self._name} has too many requests. Try again later, or raise its rate limits.")
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            return QuothError(f"{self._name} refused the key. Set qdrant.api_key to one that may read and write.")
        if status == HTTPStatus.NOT_FOUND:
            return MissingError(f"{self._name} has lost an index. Run this again, and it is rebuilt from the catalog.")
        if isinstance(error, UnexpectedResponse):
            return QuothError(f"{self._name} answered {status}: {self._reason(error)}. Check the server and its log.")
        cause = error.source if isinstance(error, ResponseHandlingException) else error
        if isinstance(cause, ValueError):
            return self._not_qdrant()
        if isinstance(cause, _UnfinishedError) or "Timeout" in type(cause).__name__:
            return QuothError(
                f"{self._name} did not answer in {self.settings.timeout} s. Check its load, or raise qdrant.timeout."
            )
        return QuothError(f"Cannot reach {self._name}: {first_line(cause)}. Check that it is running, and qdrant.url.")

    def _reason(self, error: UnexpectedResponse) -> str:
        try:
            reason = str(error.structured()["status"]["error"])
        except (ValueError, LookupError, TypeError):
            reason = error.reason_phrase
        return redacted(reason, key=self._key)

    def _not_qdrant(self) -> QuothError:
        return QuothError(f"{self._name} does not answer as Qdrant does. Set qdrant.url to its HTTP port, often 6333.")


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, UnexpectedResponse):
        return error.status_code in _PASSING
    if isinstance(error, ResponseHandlingException):
        return not isinstance(error.source, ValueError)  # the network's fault, and not a reply that made no sense
    return isinstance(error, QdrantException | _UnfinishedError)


def _wait(attempt: tenacity.RetryCallState) -> float:
    backoff = tenacity.wait_exponential(FIRST_WAIT_SECONDS) + tenacity.wait_random(0, FIRST_WAIT_SECONDS)
    asked: int = getattr(attempt.outcome and attempt.outcome.exception(), "retry_after_s", 0)
    return min(max(backoff(attempt), asked), _LONGEST_WAIT_SECONDS)
