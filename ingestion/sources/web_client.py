"""Requests to the web, within the limits on size and time."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from importlib.metadata import version
from typing import Any

import httpx2

from core.background import raise_if_stopped
from core.errors import UnreachableError
from core.proxies import direct_mounts
from core.redaction import redacted
from core.settings import IngestSettings
from ingestion.sources.pacing import Pace
from ingestion.sources.source import require_size

AGENT = "Quoth"

_PATIENCE_SECONDS = 30
_AT_ONCE = 4
_MOST_REDIRECTS = 10


class WebClient:
    def __init__(self, address: str, settings: IngestSettings) -> None:
        """The user and password in the address are sent to its own host alone."""
        self.settings, self._address = settings, address
        self._slots, self._pace = threading.Semaphore(_AT_ONCE), Pace()
        with self._explained():
            self.home = httpx2.URL(address)
            self._http = httpx2.Client(
                headers={"User-Agent": f"{AGENT}/{version('quoth')}"},
                timeout=min(settings.timeout, _PATIENCE_SECONDS),
                mounts=direct_mounts(address),
            )

    def admitted(self, address: str | httpx2.URL) -> httpx2.URL:
        """The address as it is asked for."""
        return self.home.join(address).copy_with(userinfo=b"", fragment=None)

    def is_own(self, url: httpx2.URL) -> bool:
        return url.scheme in ("http", "https") and (url.host, url.port) == (self.home.host, self.home.port)

    @contextmanager
    def get(
        self, address: str, headers_for: Callable[[httpx2.URL], Mapping[str, str]] = lambda _: {}
    ) -> Iterator[httpx2.Response]:
        """Each redirect is admitted in its turn, and is in the response's `history`."""
        history: list[httpx2.Response] = []
        with self._slots, self._explained():
            url = self.admitted(address)
            for _ in range(_MOST_REDIRECTS):
                with closing(self._send(url, headers_for(url))) as response:
                    if not response.has_redirect_location:
                        response.history = history
                        yield response
                        return
                history.append(response)
                url = self.admitted(url.join(response.headers["location"]))
            raise UnreachableError("It redirects without end. Check the address.")

    def _send(self, url: httpx2.URL, headers: Mapping[str, str]) -> httpx2.Response:
        may_sign_in = self.home.userinfo and self.is_own(url) and url.scheme in (self.home.scheme, "https")
        login = (self.home.username, self.home.password) if may_sign_in else None
        request = self._http.build_request("GET", url, headers=headers)
        return self._pace.send(lambda: self._http.send(request, stream=True, auth=login))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
            cause = redacted(error, address=self._address)
            raise UnreachableError(f"It cannot be downloaded ({cause}). Check the address.") from None


def require_success(response: httpx2.Response) -> None:
    if not response.is_success:
        raise UnreachableError(f"The server answered {response.status_code}. Check the address.")


def body_of(response: Any, settings: IngestSettings) -> bytes:
    """Of a response of httpx or httpx2."""
    require_size(int(response.headers.get("content-length", 0)), settings)
    deadline, body = time.monotonic() + settings.timeout, bytearray()
    for piece in response.iter_bytes():
        raise_if_stopped()
        body += piece
        require_size(len(body), settings)
        if time.monotonic() > deadline:
            raise UnreachableError("The download takes too long. Save the file, or raise ingest.timeout.")
    return bytes(body)
