"""Runs the installed `quoth` command, as a user would."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

QUOTH = str(Path(sys.executable).with_name("quoth"))


def run(*arguments, status=0, prefix=(), **options):
    done = subprocess.run(
        [*prefix, QUOTH, *map(str, arguments)], capture_output=True, text=True, timeout=600, **options
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stderr
    return done


def run_json(*arguments, **options):
    return json.loads(run(*arguments, "--json", **options).stdout)


def start(*arguments, prefix=(), **options):
    command = [*prefix, QUOTH, *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


@contextmanager
def serving(*arguments, prefix=()):
    """Yields the address of a running `quoth serve`."""
    server = start("serve", *arguments, "--port", 0, "--json", prefix=prefix, start_new_session=True)
    try:
        addresses = (json.loads(line).get("url") for line in server.stdout)
        address = next(filter(None, addresses), None)
        assert address, server.stderr.read()
        yield address
    finally:
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGINT)
        _, errors = server.communicate(timeout=60)
    assert "Traceback" not in errors, errors
