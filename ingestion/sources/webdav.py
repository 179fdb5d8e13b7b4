"""webdav4's driver, mended for servers such as Apache and for names with any character."""

from collections.abc import Generator
from http import HTTPStatus
from typing import Any
from urllib.parse import quote, unquote, urlsplit

import httpx
from webdav4.client import Client, HTTPError, ResourceNotFound
from webdav4.fsspec import WebdavFileSystem, translate_exceptions, translate_info
from webdav4.http import Client as HTTPClient

from core.endpoints import is_loopback
from core.proxies import direct_mounts
from core.redaction import login_of, public_address
from core.settings import IngestSettings
from ingestion.sources.pacing import Pace
from ingestion.sources.web_client import body_of


def open_webdav(address: str, options: dict[str, Any], settings: IngestSettings) -> tuple[Any, str]:
    """The driver wants its server as an option. Where none is configured, the address names it."""
    path = public_address(address).partition("://")[2]
    if "base_url" not in options:
        host, _, path = path.partition("/")
        scheme = "http" if is_loopback(urlsplit(f"//{host}").hostname or "") else "https"
        user, password = map(unquote, login_of(address))
        options = options | {"base_url": f"{scheme}://{host}"} | ({"auth": (user, password)} if user else {})
    own = {name: options.pop(name) for name in ("retry", "chunk_size") if name in options}
    login = _Login(*given) if (given := options.pop("auth", None)) else None
    http = _PacedClient(**{"mounts": direct_mounts(options["base_url"])} | options, auth=login)
    files = _Files(base_url=options["base_url"], client=_Client(options["base_url"], http_client=http, **own))
    files.settings = settings
    return files, "/" + unquote(path).strip("/")


class _Login(httpx.DigestAuth):
    """Basic, unless the server asks for Digest."""

    def __init__(self, user: str, password: str) -> None:
        super().__init__(user, password)
        self._basic = httpx.BasicAuth(user, password)

    def auth_flow(self, request: httpx.Request) -> Generator[httpx.Request, httpx.Response, None]:
        return super().auth_flow(request if self._last_challenge else next(self._basic.auth_flow(request)))


class _PacedClient(HTTPClient):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._pace = Pace()

    def send(self, request: httpx.Request, **options: Any) -> httpx.Response:
        return self._pace.send(lambda: super(_PacedClient, self).send(request, **options))


class _Client(Client):
    def join_url(self, path: str, add_trailing_slash: bool = False) -> httpx.URL:
        """The driver would take a # or a % in a name for syntax, and drops the final slash that Apache insists on."""
        return super().join_url(quote(path), add_trailing_slash or (path.endswith("/") and bool(path.strip("/"))))


class _Files(WebdavFileSystem):
    cachable = False
    keeps_folder_times = True
    settings: IngestSettings

    @classmethod
    def _strip_protocol(cls, path: str) -> str:
        return path

    def ls(self, path: str, detail: bool = True, **_: Any) -> list[Any]:
        entries: list[Any] = super().ls(f"{path}/")
        if not all(entry["type"] for entry in entries):
            raise OSError("the server could not describe all that is in it")
        return entries

    @translate_exceptions()
    def info(self, path: str, **_: Any) -> dict[str, Any]:
        """What is above the server's own folder answers in any way but WebDAV's."""
        try:
            reply = self.client.propfind(path, headers={"Depth": "0"})
        except HTTPError as error:
            if error.response.is_redirect and error.response.headers.get("location", "").endswith("/"):
                return {"name": path, "type": "directory"}
            if (
                error.status_code >= HTTPStatus.INTERNAL_SERVER_ERROR
                and error.status_code != HTTPStatus.NOT_IMPLEMENTED
            ):
                raise
            raise PermissionError(str(error)) from error
        except ValueError as error:
            raise PermissionError(str(error)) from error
        if not (found := [each for each in reply.responses.values() if each.properties.resource_type]):
            raise ResourceNotFound(path)
        return translate_info({"name": path, **found[0].properties.as_dict()})

    def cat_file(self, path: str, *_: Any, **__: Any) -> bytes:
        with self.client.http.stream("GET", self.client.join_url(path), follow_redirects=True) as response:
            if not response.is_success:
                raise OSError(f"the server answered {response.status_code}")
            return body_of(response, self.settings)
