"""Requests to one web site: never to another host, as its robots.txt allows, and a few at a time."""

import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from importlib.metadata import version

import httpx2
from protego import Protego

from core.errors import LeftOutError, UnreachableError
from core.settings import IngestSettings
from ingestion.sources.web import PATIENCE_SECONDS, body_of, explained

ELSEWHERE = "on another host"
FORBIDDEN = "forbidden by robots.txt"

_AGENT = "Quoth"
_AT_ONCE = 4
_MOST_REDIRECTS = 10
_LONGEST_DELAY = 60  # seconds


class Crawler:
    def __init__(self, address: str, settings: IngestSettings) -> None:
        """Reads robots.txt. Raises `UnreadableError` where that leaves it unknown what is allowed."""
        self._address, self._settings = address, settings
        self._slots, self._pacing, self._next_request = threading.Semaphore(_AT_ONCE), threading.Lock(), 0.0
        self._robots, self._delay = Protego.parse(""), 0.0
        with explained(address):
            self._site = httpx2.URL(address)
            self._client = httpx2.Client(
                auth=(self._site.username, self._site.password) if self._site.userinfo else None,
                headers={"User-Agent": f"{_AGENT}/{version('quoth')}"},
                timeout=min(settings.timeout, PATIENCE_SECONDS),
            )
        with self.get(str(self._site.join("/robots.txt"))) as response:
            # RFC 9309: a missing file allows everything, and one that the server fails to give allows nothing.
            if response.is_server_error or response.status_code == httpx2.codes.TOO_MANY_REQUESTS:
                raise UnreachableError(f"The server answered {response.status_code} for robots.txt. Try again later.")
            rules = body_of(response, settings).decode("utf-8-sig", "replace") if response.is_success else ""
        self._robots = Protego.parse(rules)
        self._delay = min(self._robots.crawl_delay(_AGENT) or 0, _LONGEST_DELAY)

    def admitted(self, address: str | httpx2.URL) -> httpx2.URL:
        """The address as it is asked for: with TLS if the site has it, and with no user. Raises `LeftOutError`."""
        url = self._site.join(address)
        if url.scheme not in ("http", "https") or (url.host, url.port) != (self._site.host, self._site.port):
            raise LeftOutError(ELSEWHERE)
        url = url.copy_with(scheme=max(url.scheme, self._site.scheme), userinfo=b"", fragment=None)
        if not self._robots.can_fetch(str(url), _AGENT):
            raise LeftOutError(FORBIDDEN)
        return url

    @contextmanager
    def get(self, address: str, headers: Mapping[str, str] | None = None) -> Iterator[httpx2.Response]:
        """Each redirect is held to the same rules."""
        with self._slots, explained(self._address):
            url = self.admitted(address)
            for _ in range(_MOST_REDIRECTS):
                self._wait()
                request = self._client.build_request("GET", url, headers=headers)
                with closing(self._client.send(request, stream=True)) as response:
                    if not response.has_redirect_location:
                        yield response
                        return
                url = self.admitted(url.join(response.headers["location"]))
            raise UnreachableError("It redirects without end. Check the address.")

    def _wait(self) -> None:
        with self._pacing:
            time.sleep(max(self._next_request - time.monotonic(), 0))
            self._next_request = time.monotonic() + self._delay
