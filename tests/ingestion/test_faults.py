"""Crashes, hangs, full disks and crowds."""

import random
import shutil
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks.snapshot import snapshot
from ingestion import parsers
from quoth import QuothError
from tests.support.commands import run_json, serving, start
from tests.support.files import found, write

# The real worker, with a reader that misbehaves on command.
FAULTY_WORKER = """
import os, time
from ingestion import worker
real = worker.read
def read(name, data, context):
    if data == b"crash": os.abort()
    if data == b"hang": time.sleep(600)
    if data == b"slow but alive":
        for _ in range(14): time.sleep(0.5); context.keep_alive()
    print("noise on standard output", flush=True)
    return real(name, data, context)
worker.read = read
worker.serve()
"""


def test_a_crash_or_a_hang_costs_one_file(open_quoth, docs, monkeypatch):
    monkeypatch.setattr(parsers, "child_command", lambda _: [sys.executable, "-P", "-c", FAULTY_WORKER])
    write(docs, {"a.txt": "crash", "b.txt": "hang", "c.txt": "slow but alive", "d.txt": "Fine.", "e.txt": "Also."})
    report = open_quoth(ingest={"timeout": 5}).ingest(docs)
    assert report.added == 3
    assert [note.reason.partition(".")[0] for note in report.failed] == [
        "Its parser crashed",
        "Its parser made no progress for 5 seconds",
    ]


def test_a_file_past_the_size_limit_is_refused(open_quoth, docs):
    [failure] = open_quoth(ingest={"max_megabytes": 1}).ingest(write(docs, {"a.txt": "x " * 600_000})).failed
    assert "larger than 1 MB" in failure.reason


def test_a_full_disk_is_named_before_anything_is_written(quoth, docs, monkeypatch):
    quoth.ingest(write(docs, {"a.txt": "Alpha."}))
    usage = shutil.disk_usage(docs)._replace(free=5_000_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(QuothError, match="has 5 MB free"):
        quoth.ingest(write(docs, {"a.txt": "Bravo."}))
    assert found(quoth, "alpha") == ["docs/a.txt"]


def notes(numbers, version=0):
    return {f"{n}.txt": f"Note {n}, version {version}, is about pump {n * 7 + version}. " * 6 for n in numbers}


def wait_for_a_change(quoth, job):
    def mark():
        return [(document.id, chunks) for document, chunks in quoth.documents()]

    before = mark()
    while mark() == before and job.poll() is None:
        time.sleep(0.01)


def test_killed_jobs_end_with_the_index_of_a_clean_build(quoth, open_quoth, docs, tmp_path):
    rng, killed = random.Random(3), 0
    quoth.ingest(write(docs, notes(range(5))))
    for version in range(1, 5):
        write(docs, notes(rng.sample(range(150), 80), version))
        rng.choice(sorted(docs.iterdir())).unlink()
        with start("ingest", docs) as job:
            wait_for_a_change(quoth, job)
            time.sleep(rng.uniform(0, 1))
            job.kill()
        killed += job.returncode == -signal.SIGKILL
        assert quoth.search("pump", rerank=False).hits
    assert killed
    quoth.ingest(docs)
    clean = open_quoth(home=tmp_path / "clean")
    clean.ingest(docs)
    assert snapshot(quoth) == snapshot(clean)


def test_ctrl_c_stops_a_job_and_the_next_one_resumes(quoth, docs):
    quoth.ingest(write(docs, notes([0])))
    job = start("ingest", write(docs, notes(range(300))))
    wait_for_a_change(quoth, job)
    job.send_signal(signal.SIGINT)
    _, errors = job.communicate(timeout=60)
    assert (job.returncode, "Traceback" in errors) == (130, False)
    report = quoth.ingest(docs)
    assert report.unchanged > 1
    assert (report.added + report.unchanged, quoth.status()[0].dense_pending) == (300, 0)


def test_two_ingests_the_chat_and_searches_run_together(quoth, docs, tmp_path, examples_home):
    more = write(tmp_path / "more", notes(range(60, 120)))
    with serving(write(docs, notes([0]))), ThreadPoolExecutor() as pool:
        write(docs, notes(range(60)))
        jobs = [pool.submit(run_json, "ingest", *folders) for folders in ([docs, more], [more])]
        while not all(job.done() for job in jobs):
            assert quoth.search("pump", rerank=False).hits
        assert [job.result()["failed"] for job in jobs] == [[], []]
        assert run_json("search", "pump")["dense_pending"] == 0
    assert len(snapshot(quoth)) == 120
