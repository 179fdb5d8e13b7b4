"""Folders on real S3, WebDAV and SFTP servers."""

import os
import shutil
import sys
import threading
from functools import partial

import fsspec
import pytest

from core.storage.backup import back_up
from ingestion.sources import drivers, stores
from quoth import Filters, UsageError
from tests.support.files import counts, found, write
from tests.support.postgres import free_port
from tests.support.rclone import PASSWORD, USER, serving_store


class Server:
    def __init__(self, kind, folder, monkeypatch):
        self.kind, self.port, self._monkeypatch = kind, free_port(), monkeypatch
        self.folder = folder / "bucket" / "docs"
        self.running = partial(serving_store, kind, folder, self.port)
        monkeypatch.setattr(drivers, "_KNOWN_HOSTS", folder.with_name("known_hosts"))
        self.public = "s3://bucket/docs" if kind == "s3" else f"{kind}://127.0.0.1:{self.port}/bucket/docs"

    def address(self, password=PASSWORD):
        self._monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        retries = {"retries": {"total_max_attempts": 1}}
        s3 = {
            "key": USER,
            "secret": password,
            "endpoint_url": f"http://127.0.0.1:{self.port}",
            "config_kwargs": retries,
        }
        self._monkeypatch.setitem(fsspec.config.conf, "s3", s3)
        sftp = {"look_for_keys": False, "allow_agent": False}
        self._monkeypatch.setitem(fsspec.config.conf, "sftp", sftp)
        return self.public if self.kind == "s3" else self.public.replace("//", f"//{USER}:{password}@")

    def write(self, files, age=100):
        write(self.folder, files)
        for name in files:
            os.utime(self.folder / name, (10**9 - age,) * 2)


@pytest.fixture(params=["s3", "webdav", "sftp"])
def server(request, tmp_path, monkeypatch):
    return Server(request.param, tmp_path / "served", monkeypatch)


@pytest.fixture
def fetched(monkeypatch):
    names, fetch = [], stores._Walk._fetch

    def noted(self, entry, **options):
        names.append(entry["name"].rpartition("/")[2])
        return fetch(self, entry, **options)

    monkeypatch.setattr(stores._Walk, "_fetch", noted)
    return names


def test_a_store_syncs_like_a_folder(quoth, server, fetched):
    odd = "sub/Café #1 (50%) @ home.md"
    left_out = {".hidden.txt": "x", "a.mp3": "x", "drafts/c.txt": "x", "secrets.yaml": "password: quixotrope"}
    server.write({"a.txt": "Alpha.", "old/b.txt": "Bravo.", odd: "Charlie.", ".quothignore": "drafts/", **left_out})
    with server.running():
        report = quoth.ingest(server.address(), meta={"team": "red"})
        assert (counts(report), report.failed, len(report.skipped)) == ((3, 0, 0, 0), [], 5)
        assert found(quoth, "charlie quixotrope") == [f"{server.public}/{odd}"]

        fetched.clear()
        server.write({"a.txt": "Apple.", "new.txt": "Delta."}, age=50)
        for name in ("old/b.txt", "secrets.yaml"):
            (server.folder / name).unlink()
        assert counts(quoth.ingest(server.address() + "/")) == (1, 1, 1, 1)
    assert sorted(fetched) == ["a.txt", "new.txt"]
    assert found(quoth, "delta alpha bravo", Filters(fields={"team": ["red"]})) == [f"{server.public}/new.txt"]
    assert len(quoth.remove(server.address())) == 3
    assert quoth.resolve().sources.syncs() == {}


def test_a_store_that_refuses_is_down_or_lists_nothing_removes_nothing(
    quoth, server, home, tmp_path, caplog, monkeypatch
):
    monkeypatch.setattr("s3fs.S3FileSystem.retries", 1)
    server.write({"a.txt": "Alpha."})
    with server.running():
        quoth.ingest(server.address())
        reports = [quoth.ingest(server.address("wrong-" + PASSWORD))]
        (server.folder / "a.txt").unlink()
        reports.append(quoth.ingest(server.address()))
        shutil.rmtree(server.folder)
        reports.append(quoth.ingest(server.address()))
    reports.append(quoth.ingest(server.address()))
    assert [[note.source for note in each.failed] for each in reports] == [[server.public]] * 4
    assert found(quoth, "alpha") == [f"{server.public}/a.txt"]
    sync = quoth.resolve().sources.syncs()[server.public]
    assert sync.succeeded
    assert "nothing was removed" in sync.error
    back_up(home, tmp_path / "home.zip")
    shutil.unpack_archive(tmp_path / "home.zip", home / "unpacked")
    stored = b"".join(path.read_bytes() for path in home.rglob("catalog.db*"))
    assert PASSWORD not in f"{reports} {caplog.text} {stored}"


@pytest.mark.parametrize("server", ["s3"], indirect=True)
def test_a_listing_of_many_pages_is_read_to_its_end(quoth, server):
    server.write({f"{number}.bin": "" for number in range(1100)} | {"z.txt": "Zulu."})
    with server.running():
        report = quoth.ingest(server.address())
    assert (report.added, len(report.skipped)) == (1, 1100)


@pytest.mark.parametrize("server", ["webdav"], indirect=True)
def test_a_folder_that_cannot_be_listed_keeps_its_documents(quoth, server, monkeypatch):
    server.write({"a.txt": "Alpha.", "sub/b.txt": "Bravo."})
    files = fsspec.get_filesystem_class("webdav")
    with server.running():
        quoth.ingest(server.address())
        listing = files.ls
        monkeypatch.setattr(files, "ls", lambda self, path, **_: 1 / 0 if "sub" in path else listing(self, path))
        report = quoth.ingest(server.address())
    assert ([note.source for note in report.failed], report.removed) == ([f"{server.public}/sub"], 0)


@pytest.mark.parametrize("server", ["webdav"], indirect=True)
def test_watching_polls_a_store_from_before_it_is_up(open_quoth, server):
    quoth, stop = open_quoth(ingest={"poll_seconds": 1}), threading.Event()
    (timer := threading.Timer(90, stop.set)).start()
    server.write({"a.txt": "Alpha."})
    reports = quoth.watch(server.address(), stop=stop)
    assert next(reports).failed
    assert quoth.resolve().sources.syncs()[server.public].succeeded is None
    with server.running():
        assert counts(next(reports)) == (1, 0, 0, 0)
        server.write({"b.txt": "Bravo."})
        assert next(reports).added == 1
    timer.cancel()


@pytest.mark.parametrize("server", ["sftp"], indirect=True)
def test_an_unknown_ssh_host_gets_no_password(quoth, server, tmp_path):
    server.write({"a.txt": "Alpha."})
    with server.running():
        (tmp_path / "known_hosts").unlink()
        assert "known_hosts" in quoth.ingest(server.address()).failed[0].reason


def test_a_missing_driver_is_named(quoth, monkeypatch):
    monkeypatch.setitem(sys.modules, "gcsfs", None)
    with pytest.raises(UsageError, match=r"pip install '\.\[gs\]'"):
        quoth.ingest("gs://bucket/docs")
    with pytest.raises(UsageError, match="no store of the kind nosuch://"):
        quoth.ingest("nosuch://me:sesame@bucket")
