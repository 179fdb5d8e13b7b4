"""Folders that are renamed, repointed or replaced, and files that change under a job."""

import os
import shutil
import signal
import threading

import pytest

from ingestion.parsers import Parsers
from ingestion.sources import discover, inodes
from tests.support.commands import start
from tests.support.files import counts, stale, texts, write
from tests.support.site import Answer
from tests.support.stores import wait_until

pytestmark = pytest.mark.usefixtures("quick")


def point(link, target):
    link.unlink(missing_ok=True)
    link.symlink_to(target)
    return link


@pytest.mark.parametrize("is_copied", [False, True])
def test_what_is_deleted_or_ignored_after_a_rename_goes(quoth, docs, tmp_path, is_copied):
    quoth.ingest(write(docs, {f"{name}.txt": name for name in "abcde"}))
    (shutil.copytree if is_copied else os.rename)(docs, new := tmp_path / "new")
    shutil.rmtree(docs, ignore_errors=True)
    (write(new, {".quothignore": "a.txt"}) / "b.txt").unlink()
    quoth.ingest(new)
    assert list(texts(quoth)) == ["new/c.txt", "new/d.txt", "new/e.txt"]
    assert list(quoth.resolve().sources.syncs()) == [str(new)]


def test_a_renamed_folder_is_known_though_nothing_in_it_is_the_same(quoth, docs, tmp_path):
    if not inodes.is_unique(inodes.inode_of(docs)):
        pytest.skip("this file system keeps no time of birth")
    quoth.ingest(write(docs, {"a.txt": "Alpha."}), meta={"team": "red"})
    docs.rename(new := tmp_path / "new")
    docs.mkdir()
    quoth.ingest(write(new, {".quothignore": "a.txt", "b.txt": "Bravo."}))
    assert [(each.source, each.meta) for each, _ in quoth.documents()] == [("new/b.txt", {"team": ["red"]})]


def test_a_partial_copy_of_an_unplugged_drive_removes_none_of_what_it_lacks(quoth, tmp_path):
    files = {f"{name}.txt": name for name in "abc"}
    quoth.ingest(write(tmp_path / "drive/docs", files | {"d.txt": "Delta."}))
    (tmp_path / "drive").rename(tmp_path / "away")
    quoth.ingest(write(tmp_path / "copy", files))
    assert (len(texts(quoth)), stale(quoth)) == (4, ["docs/d.txt"])


def test_a_tree_that_is_made_anew_may_have_lost_a_folders_files(quoth, docs):
    quoth.ingest(write(docs, {"a.txt": "Alpha.", "sub/b.txt": "Bravo."}))
    shutil.rmtree(docs)
    report = quoth.ingest(write(docs, {"a.txt": "Alpha.", "sub/.keep": ""}))
    assert (report.removed, report.failed) == (1, [])


def test_a_new_folder_with_an_old_inode_inherits_nothing(quoth, docs, tmp_path, monkeypatch):
    monkeypatch.setattr(discover, "inode_of", lambda path: "7" + inodes.inode_of(path).lstrip("0123456789"))
    quoth.ingest(write(docs, {"notes.txt": "Alpha."}), meta={"client": "one"})
    shutil.rmtree(docs)
    quoth.ingest(write(tmp_path / "other", {"notes.txt": "Bravo."}))
    assert [each.meta for each, _ in quoth.documents()] == [{"client": ["one"]}, {}]


@pytest.mark.parametrize("inner", ["", "docs", "docs/fees.txt"])
def test_a_repointed_link_takes_its_documents_along(quoth, tmp_path, inner):
    write(
        tmp_path, {"v1/docs/fees.txt": "240", "v1/docs/old.txt": "Old.", "v2/docs/fees.txt": "180", "v3/docs/.keep": ""}
    )
    quoth.ingest((link := point(tmp_path / "current", "v1")) / inner, meta={"club": "rowing"})
    before = texts(quoth)
    for unproven in ("v3", "nowhere"):
        assert quoth.ingest(point(link, unproven) / inner).failed
        assert texts(quoth) == before
    assert not quoth.ingest(point(link, "v2") / inner).failed
    assert (list(texts(quoth).values()), stale(quoth)) == (["180"], [])
    assert quoth.documents()[0][0].meta == {"club": ["rowing"]}
    assert len(quoth.remove(point(link, "v1") / inner)) == 1


def test_a_folder_that_was_also_named_itself_outlives_the_link(quoth, tmp_path):
    write(tmp_path, {"v1/fees.txt": "240", "v2/fees.txt": "180"})
    quoth.ingest(tmp_path / "v1", point(tmp_path / "current", "v1"))
    quoth.ingest(point(tmp_path / "current", "v2"))
    assert texts(quoth) == {"v1/fees.txt": "240", "v2/fees.txt": "180"}


def test_a_mount_point_with_files_of_its_own_removes_nothing(quoth, docs, tmp_path, monkeypatch):
    monkeypatch.setattr(os.path, "ismount", lambda path: (path / "b.txt").exists())
    quoth.ingest(write(docs, {"a.txt": "Alpha.", "drive/b.txt": "Bravo."}))
    (docs / "drive").rename(tmp_path / "away")
    write(docs, {"drive/README.txt": "Not mounted.", "drive/help.txt": "Ask Ann."})
    for _ in range(2):
        assert "unmounted" in quoth.ingest(docs).failed[0].reason
        assert (list(texts(quoth)), stale(quoth)) == (["docs/a.txt", "docs/drive/b.txt"], ["docs/drive/b.txt"])


def test_ignoring_every_file_is_no_outage(quoth, docs):
    quoth.ingest(write(docs, {"a.txt": "Alpha."}))
    report = quoth.ingest(write(docs, {".quothignore": "*"}))
    assert (report.removed, report.failed) == (1, [])


def test_a_file_that_changes_under_a_job_and_back_has_its_own_text(quoth, docs, monkeypatch):
    parse = Parsers.parse
    with monkeypatch.context() as patch:
        patch.setattr(Parsers, "parse", lambda *given: write(docs, {"a.txt": "Bravo."}) and parse(*given))
        quoth.ingest(write(docs, {"a.txt": "Alpha."}))
    quoth.ingest(write(docs, {"a.txt": "Alpha."}))
    assert texts(quoth) == {"docs/a.txt": "Alpha."}


def test_a_file_that_becomes_a_link_out_after_the_walk_is_not_read(quoth, docs, tmp_path):
    write(tmp_path, {"docs/a.txt": "Alpha.", "docs/b.txt": "Bravo.", "secret.txt": "Secret."})
    quoth.ingest(docs, progress=lambda _, done, __: done or point(docs / "a.txt", tmp_path / "secret.txt"))
    assert texts(quoth) == {"docs/b.txt": "Bravo."}


def test_watching_outlives_a_name_that_is_not_utf8_a_dripping_site_and_a_repointed_link(quoth, tmp_path, web, stop):
    web.pages["/sitemap.xml"] = Answer(drips=True)
    write(tmp_path, {"v1/a.txt": "Alpha.", "v2/a.txt": "Apple."})
    reports = quoth.watch(f"{web.url}/sitemap.xml", point(tmp_path / "current", "v1"), stop=stop)
    assert counts(next(reports)) == (1, 0, 0, 0)
    write(tmp_path / "v1", {os.fsdecode(b"caf\xe9.txt"): "Espresso."})
    assert counts(next(reports)) == (1, 0, 1, 0)
    point(tmp_path / "current", "v2")
    next(reports)
    assert texts(quoth) == {"v2/a.txt": "Apple."}
    threads = threading.active_count()
    reports.close()
    wait_until(lambda: threading.active_count() < threads)


def test_ctrl_c_ends_a_job_at_once_though_a_page_drips(web):
    web.pages["/a"] = Answer(drips=True)
    with start("ingest", f"{web.url}/a") as job:
        try:
            wait_until(lambda: web.requests)
            job.send_signal(signal.SIGINT)
            assert (job.wait(20), "Traceback" in job.stderr.read()) == (130, False)
        finally:
            job.kill()
