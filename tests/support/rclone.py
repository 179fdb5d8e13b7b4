"""rclone as a real S3, WebDAV or SFTP server on loopback."""

import os
import shutil
import socket
import subprocess
import sys
from contextlib import closing, contextmanager

import paramiko
import pytest

from tests.support.stores import wait_until

USER, PASSWORD = "ann", "sesame-4711"


@contextmanager
def serving_store(kind, folder, port):
    if not (program := shutil.which("rclone", path=f"{sys.prefix}/programs/bin{os.pathsep}{os.environ['PATH']}")):
        pytest.skip("rclone is not installed")
    login = ["--auth-key", f"{USER},{PASSWORD}"] if kind == "s3" else ["--user", USER, "--pass", PASSWORD]
    options = [
        "--addr",
        f"127.0.0.1:{port}",
        "--dir-cache-time",
        "0s",
        "--config",
        "",
        "--cache-dir",
        f"{folder}-cache",
    ]

    if kind == "sftp":
        (key := paramiko.RSAKey.generate(2048)).write_private_key_file(f"{folder}.key")
        folder.with_name("known_hosts").write_text(f"[127.0.0.1]:{port} {key.get_name()} {key.get_base64()}\n")
        options += ["--key", f"{folder}.key"]

    def is_up():
        if server.poll() is not None:
            pytest.skip(f"this rclone cannot serve {kind}")
        with closing(socket.socket()) as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([program, "serve", kind, folder, *login, *options], stderr=subprocess.DEVNULL) as server:
        try:
            wait_until(is_up)
            yield
        finally:
            server.kill()
