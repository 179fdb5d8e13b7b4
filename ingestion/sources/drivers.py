"""Opens the fsspec driver for an address. Its credentials come from wherever that driver looks for them."""

import weakref
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlsplit

import fsspec  # type: ignore[import-untyped]

from core.endpoints import is_loopback
from core.errors import UsageError

_EXTRAS = {"s3": "s3", "s3a": "s3", "gs": "gs", "gcs": "gs", "az": "az", "abfs": "az", "sftp": "sftp", "ssh": "sftp"}
_WEBDAV = ("webdav", "dav")
_PATIENCE_SECONDS = 30
_KNOWN_HOSTS = Path("~/.ssh/known_hosts")


def require_driver(address: str) -> None:
    scheme = urlsplit(address.partition("://")[0] + ":").scheme
    try:
        fsspec.get_filesystem_class(scheme)
    except ValueError:
        raise UsageError(f"Quoth knows no store of the kind {scheme}://. Check the address.") from None
    except ImportError as error:
        extra = "webdav" if scheme in _WEBDAV else _EXTRAS.get(scheme)
        remedy = f"In Quoth's folder, run `pip install '.[{extra}]'`" if extra else str(error).rstrip(".")
        raise UsageError(f"{scheme}:// needs a driver. {remedy}.") from None


def open_store(address: str) -> tuple[Any, str]:
    """The file system, and the path in it. Neither a listing nor a broken connection outlives a sync."""
    scheme, _, rest = address.partition("://")
    scheme = scheme.lower()
    configured = fsspec.config.conf.get(scheme, {})
    if scheme in _WEBDAV:
        return _webdav(address, configured)
    if _EXTRAS.get(scheme) == "sftp":
        return _sftp(f"{scheme}://{rest}", configured)
    files, path = fsspec.url_to_fs(f"{scheme}://{rest}", use_listings_cache=False, skip_instance_cache=True)
    return files, path


def is_thread_safe(files: Any) -> bool:
    """The drivers that keep one connection, as SFTP's and FTP's do, hang when two threads use it."""
    return bool(files.async_impl or "webdav" in files.protocol)


def _sftp(address: str, configured: dict[str, Any]) -> tuple[Any, str]:
    """Left to itself, the driver gives the password to whoever answers, and waits for ever."""
    import paramiko

    class KnownHosts(paramiko.MissingHostKeyPolicy):  # type: ignore[misc]
        def missing_host_key(self, client: Any, hostname: str, key: Any) -> None:
            known = _KNOWN_HOSTS.expanduser()
            if not (known.exists() and paramiko.HostKeys(str(known)).check(hostname, key)):
                raise OSError("its key is not in ~/.ssh/known_hosts; add it with ssh-keyscan")

    options = {"timeout": _PATIENCE_SECONDS, "host_key_policy": KnownHosts(), "skip_instance_cache": True} | configured
    files, path = fsspec.url_to_fs(address, **options)
    files.ftp.get_channel().settimeout(options["timeout"])
    weakref.finalize(files, files.client.close)
    return files, path


def _webdav(address: str, configured: dict[str, Any]) -> tuple[Any, str]:
    """The driver wants its server as an option. Where none is configured, the address names it."""
    from webdav4.client import Client

    class QuotingClient(Client):  # type: ignore[misc]
        def join_url(self, path: str, add_trailing_slash: bool = False) -> Any:
            """The driver would take a # or a % in a file's name for part of the address's syntax."""
            return super().join_url(quote(path), add_trailing_slash)

    options: dict[str, Any] = {"timeout": _PATIENCE_SECONDS} | configured
    parts, path = urlsplit(address), address.partition("://")[2]
    if "base_url" not in options:
        host = parts.netloc.rpartition("@")[2]
        options["base_url"], path = f"{'http' if is_loopback(parts.hostname or '') else 'https'}://{host}", parts.path
        options |= {"auth": (unquote(parts.username), unquote(parts.password or ""))} if parts.username else {}
    if "auth" in options:
        options["auth"] = tuple(options["auth"])  # JSON has only lists
    client = QuotingClient(**options)
    return fsspec.filesystem("webdav", base_url=options["base_url"], client=client, skip_instance_cache=True), unquote(
        path
    )
