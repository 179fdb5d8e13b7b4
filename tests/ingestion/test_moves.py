"""Folders that move, vanish or are unmounted, and the fields that they give their files."""

import os
import shutil
import unicodedata

import pytest

from ingestion import digests
from quoth import Filters, QuothError
from tests.support.files import counts, found, write


def states(quoth):
    return {document.source: document.state for document, _ in quoth.documents()}


def fields(quoth):
    return {document.source: document.meta for document, _ in quoth.documents()}


@pytest.mark.parametrize("how", ["another folder in its place", "no longer a mount"])
def test_an_unmounted_subfolder_keeps_its_documents_as_stale(quoth, docs, tmp_path, monkeypatch, how):
    write(docs, {"a.txt": "Alpha.", "drive/deep/b.txt": "Bravo."})
    monkeypatch.setattr(os.path, "ismount", lambda path: how == "no longer a mount" and path == docs / "drive")
    quoth.ingest(docs)
    (docs / "drive").rename(tmp_path / "away")
    if how == "another folder in its place":
        (docs / "drive").mkdir()
    for _ in range(2):
        assert "unmounted" in quoth.ingest(docs).failed[0].reason
        assert quoth.search("bravo").hits[0].passage.stale
    (tmp_path / "away").replace(docs / "drive")
    assert not quoth.ingest(docs).failed
    assert set(states(quoth).values()) == {"indexed"}


@pytest.mark.parametrize("delete", [lambda folder: (folder / "b.txt").unlink(), shutil.rmtree])
def test_a_deletion_in_a_subfolder_is_one(quoth, docs, delete):
    quoth.ingest(write(docs, {"a.txt": "Alpha.", "sub/b.txt": "Bravo."}))
    delete(docs / "sub")
    assert (counts(quoth.ingest(docs)), states(quoth)) == ((0, 0, 1, 1), {"docs/a.txt": "indexed"})


@pytest.mark.parametrize("move", [shutil.move, lambda old, new: (shutil.copytree(old, new), shutil.rmtree(old))])
def test_a_moved_folder_leaves_no_copy_and_keeps_its_fields(quoth, docs, tmp_path, move):
    quoth.ingest(write(docs, {"fees.txt": "The fee is 240.", "rules.txt": "No dogs."}), meta={"club": "rowing"})
    (tmp_path / "archive").mkdir()
    move(docs, new := tmp_path / "archive" / "docs")
    quoth.ingest(write(new, {"fees.txt": "The fee is 180.", "news.txt": "A regatta."}))
    assert [hit.passage.text for hit in quoth.search("fee", mode="keyword").hits] == ["The fee is 180."]
    assert fields(quoth) == {f"docs/{name}.txt": {"club": ["rowing"]} for name in ("fees", "news", "rules")}


def test_a_folder_that_only_looks_like_a_missing_one_does_not_replace_it(quoth, docs, tmp_path):
    other = write(tmp_path / "other", {"fees.txt": "The fee is 5."})
    quoth.ingest(write(docs, {"fees.txt": "The fee is 240."}))
    docs.rename(tmp_path / "away")
    quoth.ingest(other)
    assert states(quoth) == {"docs/fees.txt": "stale", "other/fees.txt": "indexed"}
    (tmp_path / "away").rename(docs)
    quoth.ingest(other)
    assert states(quoth)["docs/fees.txt"] == "indexed"


def test_new_and_renamed_files_have_the_fields_of_their_folder(quoth, docs):
    quoth.ingest(write(docs, {"a.txt": "Alpha.", "b.txt": "Bravo.", "sub/c.txt": "Charlie."}), meta={"team": "red"})
    quoth.ingest(docs / "sub", meta={"team": "blue"})
    quoth.ingest(docs / "a.txt", meta={"year": "2031"})
    (docs / "a.txt").rename(docs / "z.txt")
    (docs / "sub").rename(docs / "moved")
    (docs / "b.txt").rename(docs / "moved" / "b.txt")
    quoth.ingest(write(docs, {"new/d.txt": "Delta.", "moved/e.txt": "Echo."}))
    assert fields(quoth) == {
        **{f"docs/moved/{name}.txt": {"team": ["blue"]} for name in "bce"},
        "docs/new/d.txt": {"team": ["red"]},
        "docs/z.txt": {"team": ["red"], "year": ["2031"]},
    }
    quoth.remove(docs)
    quoth.ingest(docs)
    assert not any(fields(quoth).values())


def test_a_name_is_never_taken_for_a_pattern_and_either_spelling_finds_it(quoth, docs):
    decomposed = unicodedata.normalize("NFD", "café.txt")
    quoth.ingest(write(docs, {"[1].txt": "Alpha.", "1.txt": "Bravo.", decomposed: "Espresso."}))
    assert quoth.remove("docs/[1].txt") == ["docs/[1].txt"]
    with pytest.raises(QuothError, match="nothing was removed"):
        quoth.remove("docs/[1].txt")
    assert found(quoth, "espresso", Filters(sources=["café*"])) == quoth.remove("café.txt") == [f"docs/{decomposed}"]


def test_any_job_mends_what_older_readers_read(quoth, docs, tmp_path, monkeypatch):
    quoth.ingest(write(docs, {"a.txt": "Alpha.", "b.txt": "Bravo."}))
    write(docs, {"b.txt": "Changed, and not asked for."})
    monkeypatch.setattr(digests, "READERS_VERSION", 99)
    other = write(tmp_path / "other", {"c.txt": "Charlie."})
    assert [counts(quoth.ingest(other)) for _ in range(2)] == [(1, 1, 0, 0), (0, 0, 1, 0)]
    assert found(quoth, "bravo") == ["docs/b.txt"]
