"""Tells requests that a web page from elsewhere makes through a visitor's browser."""

from urllib.parse import urlsplit

from starlette.datastructures import Headers

from core.endpoints import is_loopback

_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")


def is_local(headers: Headers) -> bool:
    """Without tokens this is the only guard. A name that is not loopback's may have been rebound to it."""
    host = headers.get("host", "")
    try:
        named_here = is_loopback(urlsplit(f"//{host}").hostname or "")
    except ValueError:
        return False
    proxied = any(name in headers for name in _PROXY_HEADERS)
    return named_here and not proxied and headers.get("origin") in (None, f"http://{host}")


def is_same_origin(headers: Headers) -> bool:
    """With tokens any name will do, since a rebound one gets no cookie. No foreign page can set either header."""
    hosts = (headers.get("host", ""), headers.get("x-forwarded-host", "").partition(",")[0].strip())
    own = {f"{scheme}://{host}" for host in hosts if host for scheme in ("http", "https")}
    return "origin" not in headers or headers["origin"] in own
