"""rclone as a real S3, WebDAV or SFTP server on loopback."""

import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import closing, contextmanager, suppress

import paramiko
import pytest

from tests.support.stores import wait_until

USER, PASSWORD = "ann", "sesame-4711"


def find_program(name):
    folders = (f"{sys.prefix}/programs/bin", os.environ["PATH"], "/usr/sbin")
    return shutil.which(name, path=os.pathsep.join(folders)) or pytest.skip(f"{name} is not installed")


@contextmanager
def running(command, port, **options):
    def is_up():
        if server.poll() is not None:
            pytest.skip(f"this {' '.join(map(str, command[:3]))} does not start")
        with closing(socket.socket()) as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(command, stderr=subprocess.DEVNULL, start_new_session=True, **options) as server:
        try:
            wait_until(is_up)
            yield
        finally:
            with suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGKILL)


def serving_store(kind, folder, port):
    program = find_program("rclone")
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

    return running([program, "serve", kind, folder, *login, *options], port)
