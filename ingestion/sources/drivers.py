"""Opens the driver for a store's address. Its credentials come from wherever that driver looks for them."""

from http import HTTPStatus
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import fsspec  # type: ignore[import-untyped]

from core.errors import UsageError
from core.proxies import exempt_loopback
from core.settings import IngestSettings
from ingestion.sources import rclone

_EXTRAS = {"s3": "s3", "s3a": "s3", "gs": "gs", "gcs": "gs", "az": "az", "abfs": "az"}
_EXTRAS |= {"sftp": "sftp", "ssh": "sftp", "webdav": "webdav", "dav": "webdav"}
_PATIENCE_SECONDS = 30
_KNOWN_HOSTS = Path("~/.ssh/known_hosts")
_SHARED_KNOWN_HOSTS = Path("/etc/ssh/ssh_known_hosts")
_AFRESH = {"use_listings_cache": False, "skip_instance_cache": True}


def require_driver(address: str) -> None:
    if address.startswith(rclone.PREFIX):
        rclone.require_rclone(address)
        return
    scheme = urlsplit(address.partition("://")[0] + ":").scheme
    try:
        fsspec.get_filesystem_class(scheme)
    except ValueError:
        raise UsageError(f"Quoth knows no store of the kind {scheme}://. Check the address.") from None
    except ImportError as error:
        extra = _EXTRAS.get(scheme)
        remedy = f"In Quoth's folder, run `pip install '.[{extra}]'`" if extra else str(error).rstrip(".")
        raise UsageError(f"{scheme}:// needs a driver. {remedy}.") from None


def open_store(address: str, settings: IngestSettings) -> tuple[Any, str]:
    """The file system, and the path in it. Neither a listing nor a broken connection outlives a sync."""
    if address.startswith(rclone.PREFIX):
        return rclone.open_remote(address, settings)
    scheme, _, rest = address.partition("://")
    address, extra = f"{scheme.lower()}://{rest}", _EXTRAS.get(scheme.lower())
    options = {"timeout": _PATIENCE_SECONDS} | fsspec.config.conf.get(scheme.lower(), {})
    if extra == "webdav":
        from ingestion.sources.webdav import open_webdav

        return open_webdav(address, options, settings)
    if extra == "sftp":
        from ingestion.sources.sftp import open_sftp

        return open_sftp(address, options, [_KNOWN_HOSTS.expanduser(), _SHARED_KNOWN_HOSTS])
    exempt_loopback()
    files, path = fsspec.url_to_fs(address, **_AFRESH)
    if extra == "s3":
        _refuse_other_pages(files)
    return files, path


def is_thread_safe(files: Any) -> bool:
    """The drivers that keep one connection, as SFTP's and FTP's do, hang when two threads use it."""
    return bool(files.async_impl or {"webdav", "rclone"}.intersection(files.protocol))


def is_absence(error: Exception) -> bool:
    """Whether a driver says that there is no such file, or none for this key."""
    is_refusal = getattr(error, "status_code", 0) == HTTPStatus.FORBIDDEN or str(error).startswith("Forbidden")
    return is_refusal or isinstance(error, FileNotFoundError | NotADirectoryError | PermissionError)


def _refuse_other_pages(files: Any) -> None:
    """botocore reads any well-formed page as a listing that is empty, and as the last of its parts."""
    call = files._call_s3

    async def checked(method: str, *arguments: Any, **options: Any) -> Any:
        reply = await call(method, *arguments, **options)
        if method.startswith("list_object") and not {"IsTruncated", "Name"} & reply.keys():
            raise OSError("the server gave some other page in place of a listing")
        return reply

    files._call_s3 = checked
