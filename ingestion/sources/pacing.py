"""Spaces out the requests to one server, and waits when it asks for that with a 429 or a Retry-After."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from typing import Any, TypeVar

from core.background import POLL_SECONDS, raise_if_stopped
from core.errors import UnreachableError

_TRIES = 5
_FIRST_PAUSE, _FIRST_DELAY = 0.5, 0.05  # seconds, which double
_MOST_REFUSALS, _LONGEST_REFUSAL = 12, 90  # in a row, and in seconds; the server is then left alone until the next sync

Response = TypeVar("Response", bound=Any)  # of httpx or httpx2


class Pace:
    def __init__(self) -> None:
        self.delay = 0.0  # between the starts of two requests
        self._lock, self._next_request = threading.Lock(), 0.0
        self._refusals: list[float] = []  # their times, since the last answer
        self._closed = ""

    def send(self, request: Callable[[], Response]) -> Response:
        """Raises `UnreachableError` if the server goes on refusing."""
        for attempt in range(_TRIES):
            self._wait()
            response = request()
            if (pause := _pause_asked(response, attempt)) is None:
                self._refusals = []
                return response
            response.close()
            refusal = f"The server answered {response.status_code} and asks to be left alone. Try again later."
            with self._lock:
                self._refusals = refusals = [*self._refusals, now := time.monotonic()]
                self._next_request = max(self._next_request, now + pause)
                self.delay = max(self.delay, min(2 * self.delay or _FIRST_DELAY, pause))
                if len(refusals) >= _MOST_REFUSALS or now + pause - refusals[0] > _LONGEST_REFUSAL:
                    self._closed = refusal
        raise UnreachableError(refusal)

    def _wait(self) -> None:
        while True:
            raise_if_stopped()
            with self._lock:
                if self._closed:
                    raise UnreachableError(self._closed)
                if (left := self._next_request - time.monotonic()) <= 0:
                    self._next_request = time.monotonic() + self.delay
                    return
            time.sleep(min(left, POLL_SECONDS))


def _pause_asked(response: Any, attempt: int) -> float | None:
    """In seconds. RFC 9110 allows a number or a date, which is by the server's own clock."""
    if response.status_code not in (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE):
        return None
    told, sent = response.headers.get("retry-after", "").strip(), response.headers.get("date")
    with suppress(ValueError):
        if told.isdecimal():
            return float(told)
        now = parsedate_to_datetime(sent).timestamp() if sent else time.time()
        return float(max(parsedate_to_datetime(told).timestamp() - now, 0))
    return _FIRST_PAUSE * 2.0**attempt if response.status_code == HTTPStatus.TOO_MANY_REQUESTS else None
