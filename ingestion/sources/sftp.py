"""fsspec's SFTP driver. Left to itself, it gives the password to whoever answers, and waits for each 32 kB in turn."""

import io
import os
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import paramiko
from fsspec.implementations.sftp import SFTPFileSystem  # type: ignore[import-untyped]

from core.background import raise_if_stopped
from core.redaction import login_of, public_address
from ingestion.sources.known_hosts import KnownHost

_PORT = 22


def open_sftp(address: str, options: dict[str, Any], known_hosts: Sequence[Path]) -> tuple[Any, str]:
    authority, _, path = public_address(address).partition("://")[2].partition("/")
    server, (user, password) = urlsplit(f"//{authority}"), login_of(address)
    named = {"host": server.hostname, "port": server.port, "username": user, "password": password}
    options = options | {name: value for name, value in named.items() if value}
    host, port = options["host"], options.get("port", _PORT)
    known = KnownHost(host if port == _PORT else f"[{host}]:{port}", known_hosts)

    class Transport(paramiko.Transport):  # type: ignore[misc]
        @property
        def preferred_keys(self) -> list[str]:
            """A server has several keys, and shows the first kind that is asked for."""
            return sorted(super().preferred_keys, key=lambda kind: not known.expects(kind))

    files = _Files(**{"host_key_policy": known, "transport_factory": Transport} | options)
    files.ftp.get_channel().settimeout(options["timeout"])
    weakref.finalize(files, files.client.close)
    return files, f"/{path.strip('/')}"


class _Client(paramiko.SFTPClient):  # type: ignore[misc]
    def _request(self, *arguments: Any) -> tuple[int, Any]:
        """One name that is not UTF-8 would cost its whole folder."""
        kind, message = super()._request(*arguments)
        message.get_text = lambda: message.get_string().decode(errors="surrogateescape")
        return kind, message


class _Files(SFTPFileSystem):  # type: ignore[misc]
    cachable = False
    keeps_folder_times = True

    def _connect(self) -> None:
        self.client = paramiko.SSHClient()
        self.client.set_missing_host_key_policy(self.host_key_policy)
        try:
            self.client.connect(self.host, **self.ssh_kwargs)
        except BaseException:
            self.client.close()
            raise
        self.ftp = _Client.from_transport(self.client.get_transport())

    def ls(self, path: str, detail: bool = True) -> list[Any]:
        return [self._decode_stat(each, path) for each in self.ftp.listdir_attr(os.fsencode(path))]

    def info(self, path: str) -> dict[str, Any]:
        return {**self._decode_stat(self.ftp.stat(os.fsencode(path))), "name": path}

    def cat_file(self, path: str) -> bytes:
        self.ftp.getfo(os.fsencode(path), content := io.BytesIO(), lambda *_: raise_if_stopped())
        return content.getvalue()
