"""Ingestion on a real Ray of one machine."""

import json
import secrets
import socket
import time

import psutil
import pytest

from benchmarks.snapshot import snapshot
from tests.support.commands import run, start
from tests.support.files import write


@pytest.fixture
def cluster(monkeypatch):
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # Ray's switch for staying on loopback
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_AUTH_TOKEN", secrets.token_hex())  # or Ray writes one into the user's home
    from ray.cluster_utils import Cluster

    # A head's dashboard asks the cloud's metadata address who hosts it, even with usage reporting off.
    monkeypatch.setattr("ray._private.node.Node.start_api_server", lambda *_, **__: None)
    started = Cluster(initialize_head=True, head_node_args={"num_cpus": 2, "include_dashboard": False})
    yield started.address
    started.shutdown()


def kill_a_worker(job, title):
    while job.poll() is None:
        for process in psutil.Process().children(recursive=True):
            try:
                if title in " ".join(process.cmdline()):
                    return process.kill()
            except psutil.NoSuchProcess:
                continue
        time.sleep(0.01)
    pytest.fail(f"No worker ran {title}: {job.communicate()}")


def test_a_cluster_builds_the_same_index_though_workers_are_killed(cluster, open_quoth, docs, tmp_path):
    write(docs, {f"{number}.md": f"# Pump {number}\n\nIts seal is part S-{number}." for number in range(40)})
    write(docs, {"cut.pdf": b"%PDF-1.7\n"})
    local = open_quoth(collection="local")
    expected = local.ingest(docs)

    foreign = write(tmp_path / "project", {"core.py": "raise SystemExit", "ingestion.py": "raise SystemExit"})
    job = start("ingest", docs, "--ray", cluster, "--json", cwd=foreign)
    kill_a_worker(job, "ray::_parse")
    kill_a_worker(job, "ray::_embed")
    output, errors = job.communicate(timeout=300)
    assert "Traceback" not in errors, errors
    assert json.loads(output)["failed"] == [{"source": "docs/cut.pdf", "reason": expected.failed[0].reason}]
    assert snapshot(open_quoth()) == snapshot(local)


def test_a_cluster_that_is_down_is_named_at_once(docs):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        assert f"Cannot use Ray at {address}" in run("ingest", docs, "--ray", address, status=1).stderr
    assert "host:port" in run("ingest", docs, "--ray", "somewhere", status=2).stderr
