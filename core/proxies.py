"""Keeps what is meant for this machine from a proxy. HTTP clients send it there unless `NO_PROXY` says otherwise."""

import os
from urllib.parse import urlsplit
from urllib.request import getproxies_environment

from core.endpoints import is_loopback

_LOOPBACK = ("localhost", "127.0.0.1", "::1")


def direct_mounts(address: str) -> dict[str, None]:
    """The `mounts` with which an httpx client reaches loopback without a proxy, also after a redirect."""
    hosts = filter(is_loopback, (*_LOOPBACK, urlsplit(address).hostname or ""))
    return {f"all://[{host}]" if ":" in host else f"all://{host}": None for host in hosts}


def exempt_loopback() -> None:
    """The same for fsspec's drivers, which find their servers themselves and share only the environment."""
    proxies = getproxies_environment()
    if (exempt := proxies.pop("no", "")) != "*" and proxies:
        os.environ["no_proxy"] = ",".join(filter(None, dict.fromkeys([*exempt.split(","), *_LOOPBACK])))
