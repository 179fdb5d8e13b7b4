"""Requests to one web site: never to another host, and as its robots.txt allows."""

import httpx2
from protego import Protego

from core.errors import LeftOutError, UnreachableError
from core.settings import IngestSettings
from ingestion.sources.web_client import AGENT, WebClient, body_of

ELSEWHERE = "on another host"
FORBIDDEN = "forbidden by robots.txt"

_LONGEST_DELAY = 60  # seconds


class Crawler(WebClient):
    def __init__(self, address: str, settings: IngestSettings) -> None:
        """Reads robots.txt. Raises `UnreadableError` where that leaves it unknown what is allowed."""
        super().__init__(address, settings)
        self._robots = Protego.parse("")
        with self.get(str(self.home.join("/robots.txt"))) as response:
            # RFC 9309: a missing file allows everything, and one that the server fails to give allows nothing.
            if response.is_server_error:
                raise UnreachableError(f"The server answered {response.status_code} for robots.txt. Try again later.")
            rules = body_of(response, settings).decode("utf-8-sig", "replace") if response.is_success else ""
        self._robots = Protego.parse(rules)
        self._pace.delay = max(self._pace.delay, min(self._robots.crawl_delay(AGENT) or 0, _LONGEST_DELAY))

    def admitted(self, address: str | httpx2.URL) -> httpx2.URL:
        """The address as it is asked for, with TLS if the site has it. Raises `LeftOutError`."""
        if not self.is_own(self.home.join(address)):
            raise LeftOutError(ELSEWHERE)
        url = super().admitted(address)
        url = url.copy_with(scheme=max(url.scheme, self.home.scheme))
        if not self._robots.can_fetch(str(url), AGENT):
            raise LeftOutError(FORBIDDEN)
        return url
