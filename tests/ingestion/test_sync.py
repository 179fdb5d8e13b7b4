import os
import shutil

import pytest

from ingestion.parsers import Parsers
from ingestion.sources import discover
from quoth import Filters, QuothError
from tests.support.files import counts, found, write, write_pdf


def sources(quoth):
    return [document.source for document, _ in quoth.documents()]


def test_additions_edits_and_deletions_are_followed(quoth, docs):
    write(docs, {"a.md": "Alpha pumps.\n\nAn old tail about zebras.", "b.txt": "Bravo valves.", "c.txt": "Charlie."})
    assert counts(quoth.ingest(docs)) == (3, 0, 0, 0)
    write(docs, {"a.md": "Alpha pumps.", "d.TXT": "Delta fuses."})
    (docs / "b.txt").unlink()
    assert counts(quoth.ingest(docs)) == (1, 1, 1, 1)
    assert [found(quoth, word) for word in ("zebras", "valves", "fuses")] == [[], [], ["docs/d.TXT"]]
    assert len(quoth.search("zebras", mode="dense").hits) == 3


@pytest.mark.parametrize("tick", [0, 2])
def test_unchanged_and_touched_files_cost_no_parsing(quoth, docs, monkeypatch, tick):
    monkeypatch.setattr(discover, "_CLOCK_TICK_SECONDS", tick)
    quoth.ingest(write(docs, {"a.txt": "Alpha.", "b.txt": "Bravo."}))
    os.utime(docs / "a.txt", (1, 1))
    monkeypatch.setattr(Parsers, "parse", lambda *_: pytest.fail("a file was parsed"))
    report = quoth.ingest(docs)
    assert (counts(report), report.embedded) == ((0, 0, 2, 0), 0)


def test_an_edit_that_keeps_size_and_time_is_seen(quoth, docs, monkeypatch):
    monkeypatch.setattr(discover, "_CLOCK_TICK_SECONDS", 0)
    for text in ("Alpha.", "Bravo."):
        os.utime(write(docs, {"a.txt": text}) / "a.txt", (1, 1))
        quoth.ingest(docs)
    assert found(quoth, "bravo") == ["docs/a.txt"]


def test_a_rename_or_a_small_edit_embeds_only_new_text(quoth, docs):
    sections = [f"# Part {n}\n\n" + f"Section {n} tells how the pump is serviced. " * 20 for n in range(5)]
    assert quoth.ingest(write(docs, {"old.md": "\n\n".join(sections)})).embedded == 5
    (docs / "old.md").rename(docs / "new.md")
    assert quoth.ingest(docs).embedded == 0
    assert set(found(quoth, "pump")) == {"docs/new.md"}
    sections[2] += "One more sentence."
    assert quoth.ingest(write(docs, {"new.md": "\n\n".join(sections)})).embedded == 1


def test_files_of_one_name_stay_apart(quoth, tmp_path):
    write(tmp_path, {"a/docs/x/n.txt": "Alpha.", "a/docs/y/n.txt": "Bravo.", "b/docs/x/n.txt": "Charlie."})
    for _ in range(2):
        quoth.ingest(tmp_path / "a/docs")
        quoth.ingest(tmp_path / "b/docs")
        assert sources(quoth) == ["b/docs/x/n.txt", "docs/x/n.txt", "docs/y/n.txt"]
    assert found(quoth, "charlie") == ["b/docs/x/n.txt"]


def test_a_folder_inside_another_is_not_indexed_twice(quoth, docs):
    write(docs, {"sub/a.txt": "Alpha.", "b.txt": "Bravo."})
    quoth.ingest(docs / "sub")
    assert counts(quoth.ingest(docs, docs / "sub")) == (1, 0, 1, 0)
    quoth.ingest(write(docs, {"sub/c.txt": "Charlie."}) / "sub")
    assert sources(quoth) == ["docs/b.txt", "docs/sub/a.txt", "docs/sub/c.txt"]


@pytest.mark.parametrize("left", [None, {}, {".DS_Store": "x", "sub/.keep": ""}])
def test_a_missing_or_empty_folder_removes_nothing_and_says_so(quoth, docs, left):
    quoth.ingest(write(docs, {"a.txt": "Alpha."}))
    shutil.rmtree(docs)
    if left is not None:
        docs.mkdir()
        write(docs, left)
    report = quoth.ingest(docs)
    assert report.removed == 0
    assert "quoth remove" in report.failed[0].reason
    assert found(quoth, "alpha") == ["docs/a.txt"]
    assert quoth.remove(docs) == ["docs/a.txt"]
    with pytest.raises(QuothError, match="has no documents"):
        quoth.search("alpha")


def test_bad_files_are_listed_with_their_cause_and_stop_nothing(quoth, docs):
    whole = write_pdf(docs / "good.pdf", "First page.", "The gasket is on the second page.").read_bytes()
    legacy = "Le café coûte très cher à Genève, déjà 5 € en été.".encode("cp1252")
    write(docs, {"cut.pdf": whole[:300], "empty.md": "", "fake.pdf": "<html>", "legacy.txt": legacy})
    report = quoth.ingest(docs)
    assert report.added == 2
    assert [note.source for note in report.failed] == ["docs/cut.pdf", "docs/empty.md", "docs/fake.pdf"]
    assert quoth.search("gasket").hits[0].passage.page == 2
    assert found(quoth, "Genève") == ["docs/legacy.txt"]


def test_a_file_that_stops_parsing_keeps_its_last_good_version(quoth, docs):
    whole = write_pdf(docs / "a.pdf", "The gasket is green.").read_bytes()
    quoth.ingest(docs)
    assert "stale" in quoth.ingest(write(docs, {"a.pdf": whole[:200]})).failed[0].reason
    assert quoth.search("gasket").hits[0].passage.stale
    assert not quoth.ingest(write(docs, {"a.pdf": whole})).failed
    assert not quoth.search("gasket").hits[0].passage.stale


def test_an_emptied_note_is_no_longer_cited(quoth, docs):
    quoth.ingest(write(docs, {"a.txt": "Alpha.", "b.txt": "Bravo."}))
    quoth.ingest(write(docs, {"a.txt": "\n"}))
    assert found(quoth, "alpha") == []


def test_what_is_left_out_by_default(quoth, docs, tmp_path):
    names = [
        ".env.txt",
        ".git/a.txt",
        "~$report.txt",
        "build/a.txt",
        "a.log",
        "keep.log",
        "sub/b.txt",
        "a.xyz",
        "ok.txt",
    ]
    write(docs, {name: f"Text of {name}" for name in names})
    write(docs, {".gitignore": "build/\n*.log\n!keep.log\n", "sub/.quothignore": "b.txt"})
    (docs / "out.txt").symlink_to(write(tmp_path, {"secret.txt": "Secret."}) / "secret.txt")
    (docs / "loop").symlink_to(docs)
    os.mkfifo(docs / "pipe.txt")
    reasons = {note.source: note.reason for note in quoth.ingest(docs).skipped}
    assert sources(quoth) == ["docs/keep.log", "docs/ok.txt"]
    assert reasons["docs/out.txt"] == "a link that leads out of the folder"
    assert reasons["docs/build"] == "named in .gitignore"


def test_the_rules_of_the_repository_around_a_folder_count(quoth, tmp_path):
    files = {".git/HEAD": "", ".gitignore": "secret.txt\n/data/", "docs/secret.txt": "S.", "docs/a.txt": "A."}
    repository = write(tmp_path / "repository", files | {"data/b.txt": "B.", "data/secret.txt": "S."})
    quoth.ingest(repository / "docs", repository / "data")
    assert sources(quoth) == ["data/b.txt", "docs/a.txt"]


def test_a_newly_ignored_file_goes_and_one_that_was_asked_for_stays(quoth, docs):
    quoth.ingest(write(docs, {"a.txt": "Alpha.", "b.txt": "Bravo.", ".notes.txt": "Hidden."}))
    quoth.ingest(docs / ".notes.txt")
    quoth.ingest(write(docs, {".gitignore": "b.txt"}))
    assert sources(quoth) == ["docs/.notes.txt", "docs/a.txt"]


def test_a_name_that_is_not_utf8_is_indexed(quoth, docs):
    quoth.ingest(write(docs, {os.fsdecode(b"caf\xe9.txt"): "Espresso."}))
    assert found(quoth, "espresso") == ["docs/caf\\xe9.txt"]


def test_front_matter_and_meta_become_fields(quoth, docs):
    write(docs, {"a.md": "---\nteam: [Red, blue]\n---\nPump one.", "b.md": "Pump two."})
    quoth.ingest(docs)
    assert counts(quoth.ingest(docs / "b.md", meta={"year": ["2026"]})) == (0, 1, 0, 0)
    quoth.ingest(docs)
    assert found(quoth, "pump", Filters(fields={"team": ["red"]})) == ["docs/a.md"]
    assert found(quoth, "pump", Filters(fields={"year": ["2026"]})) == ["docs/b.md"]


def test_collections_are_apart(quoth, docs):
    write(docs, {"a.txt": "Alpha pump.", "b.txt": "Bravo pump."})
    quoth.ingest(docs / "a.txt")
    other = quoth.collection("other")
    other.ingest(docs / "b.txt")
    assert (found(quoth, "pump"), found(other, "pump")) == (["a.txt"], ["b.txt"])
    other.remove_collection()
    assert [status.name for status in quoth.status()] == ["default"]


def test_remove_refuses_a_name_that_is_doubtful_or_unknown(quoth, docs):
    quoth.ingest(write(docs, {"x/n.txt": "Alpha.", "y/n.txt": "Bravo.", "z.md": "Zulu."}))
    with pytest.raises(QuothError, match="could be"):
        quoth.remove("n.txt")
    with pytest.raises(QuothError, match="nothing was removed"):
        quoth.remove("z.md", "absent.md")
    assert quoth.remove("x/n.txt", "*.md") == ["docs/x/n.txt", "docs/z.md"]


@pytest.mark.parametrize("how", ["remove", "delete the file", "edit", "remove the collection"])
def test_text_that_goes_is_erased_from_every_file_of_the_home(quoth, docs, home, how):
    def holders():
        files = [path for path in home.rglob("*") if path.is_file()]
        return [path.name for path in files if b"quixotrope" in path.read_bytes()]

    quoth.ingest(write(docs, {"a.md": "# quixotrope\n\n" + "The quixotrope is secret. " * 300, "b.txt": "Other."}))
    assert holders()
    if how == "remove":
        quoth.remove("a.md")
    elif how == "remove the collection":
        quoth.remove_collection()
    else:
        (docs / "a.md").unlink() if how == "delete the file" else write(docs, {"a.md": "Public."})
        quoth.ingest(docs)
    assert holders() == []


def test_reindex_needs_no_files_and_the_old_generation_answers_meanwhile(open_quoth, docs, home):
    old = open_quoth()
    old.ingest(write(docs, {"a.txt": " ".join(f"Step {n} primes the pump." for n in range(30))}))
    shutil.rmtree(docs)
    during = []

    def meanwhile(stage, done, total):
        during.append(len(found(old, "pump")))
        if len(during) == 1:
            old.ingest(write(docs, {"late.txt": "Latecomer."}) / "late.txt")

    open_quoth(ingest={"chunk_tokens": 64}).reindex(meanwhile)
    assert set(during) == {1}
    assert len(found(old, "pump")) > 2
    assert found(old, "latecomer") == ["docs/late.txt"]
    assert len(list(home.glob("indexes/*/state.json"))) == 1
