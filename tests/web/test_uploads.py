import time

import pytest

from core.storage.backup import back_up, restore
from ingestion import digests
from ingestion.indexer import Indexer
from ingestion.job import Job, StoppedError
from ingestion.sources import uploads
from quoth.conversations import Conversations
from quoth.originals import State, find_original
from tests.support.files import found, write
from tests.support.stores import wait_until


def index(quoth, *files, **options):
    indexer = Indexer(quoth.home, quoth.name)
    receipts = [indexer.add(quoth.name, name, data, **options) for name, data in files]
    deadline = time.monotonic() + 120
    while (activity := indexer.activity(quoth.name)).busy:
        assert time.monotonic() < deadline
        time.sleep(0.05)
    indexer.close()
    assert not activity.problem
    return [(receipt.source, receipt.outcome) for receipt in receipts]


def kept(home):
    return sorted(path.read_bytes() for path in (home / "uploads").rglob("*") if path.is_file())


@pytest.mark.parametrize("name", ["../../pump.txt", "C:\\Users\\me\\pump.txt", "pu\x00mp\n.txt"])
def test_a_name_never_decides_where_a_file_is_written(quoth, home, tmp_path, name):
    index(quoth, (name, b"The pump is blue."))
    assert found(quoth, "pump") == ["uploads/pump.txt"]
    assert kept(home) == [b"The pump is blue."]
    assert not list(tmp_path.rglob("pump*"))


def test_uploads_of_one_name_are_all_kept(quoth):
    pump, valve = ("a.txt", b"The pump is blue."), ("a.txt", b"The valve is red.")
    assert index(quoth, pump, valve) == [("uploads/a.txt", "added"), ("uploads/a (2).txt", "renamed")]
    assert index(quoth, valve, ("a.txt", b"")) == [("uploads/a (2).txt", "unchanged"), ("uploads/a (3).txt", "renamed")]
    assert index(quoth, ("a.txt", b""), replace=True, source="uploads/a.txt") == [("uploads/a.txt", "replaced")]
    assert (found(quoth, "pump"), found(quoth, "valve")) == (["uploads/a.txt"], ["uploads/a (2).txt"])
    with pytest.raises(uploads.WhichUploadError):
        uploads.receive(quoth.home, quoth.name, "a.txt", b"The fan is grey.", replace=True)
    assert index(quoth, valve, replace=True) == [("uploads/a (2).txt", "unchanged")]
    index(quoth, ("a.txt", b"The fan is grey."), replace=True, source="uploads/a (2).txt")
    assert [found(quoth, word) for word in ("pump", "valve", "fan")] == [["uploads/a.txt"], [], ["uploads/a (2).txt"]]


def test_an_upload_that_older_readers_read_is_read_again(quoth, monkeypatch):
    index(quoth, ("a.txt", b"The pump is blue."))
    monkeypatch.setattr(digests, "READERS_VERSION", 99)
    indexer = Indexer(quoth.home, quoth.name)
    wait_until(lambda: quoth.documents()[0][0].digest.startswith("99:"))
    indexer.close()
    assert found(quoth, "pump") == ["uploads/a.txt"]


def test_an_upload_may_replace_another_and_removal_erases_it(quoth, home):
    files = ("a.txt", b"The pump is blue."), ("a.txt", b"The valve is red."), ("b.txt", b"The fan is grey.")
    index(quoth, *files, replace=True)
    index(other := quoth.collection("other"), ("c.txt", b"The fan is grey."))
    assert (found(quoth, "pump"), found(quoth, "valve")) == ([], ["uploads/a.txt"])
    assert kept(home) == [b"The fan is grey.", b"The valve is red."]
    quoth.remove("a.txt", "upload:/b.txt")
    assert kept(home) == [b"The fan is grey."]  # the other collection's
    other.remove_collection()
    assert kept(home) == []


def test_a_failure_keeps_its_cause_and_no_copy(quoth, home):
    index(quoth, ("a.pdf", b"words"), ("b.exe", b"MZ"))
    assert [document.error.split(".")[0] for document, _ in quoth.documents()] == [
        "It is not a PDF",
        "Quoth does not read this format",
    ]
    assert kept(home) == []


def test_an_upload_opens_after_a_restore_elsewhere(quoth, open_quoth, home, tmp_path):
    index(quoth, ("a.txt", b"The pump is blue."))
    chat = Conversations(quoth).begin("Pump")
    list(Conversations(quoth).ask(chat, "What colour is the pump?"))
    back_up(home, tmp_path / "home.zip")
    restore(tmp_path / "new", tmp_path / "home.zip")
    restored = open_quoth(home=tmp_path / "new")
    [exchange] = Conversations(restored).exchanges(chat).values()
    original = find_original(restored, exchange.cited[0])
    assert (original.state, original.path.read_bytes()) == (State.SAME, b"The pump is blue.")
    assert original.path.is_relative_to(tmp_path / "new")


def test_what_a_restart_left_is_finished(quoth, docs):
    def stop_before_embedding(stage, done, total):
        if stage == "Embedding":
            raise StoppedError

    with pytest.raises(StoppedError):
        quoth.ingest(write(docs, {"a.txt": "The pump is blue."}), progress=stop_before_embedding)
    uploads.receive(quoth.home, quoth.name, "b.txt", b"The valve is red.")
    assert quoth.status()[0].dense_pending == 1
    index(quoth)
    assert found(quoth, "pump", mode="dense") == ["docs/a.txt", "uploads/b.txt"]


def test_a_removed_collection_does_not_come_back_with_its_waiting_uploads(quoth, home):
    index(quoth, ("a.txt", b"The pump is blue."))
    for name in ("being-read.txt", "waiting.txt"):
        uploads.receive(quoth.home, quoth.name, name, b"The valve is red.")

    def remove_while_reading(stage, done, total):
        if not done:
            quoth.remove_collection()

    Job(quoth.home, quoth.name, remove_while_reading).run([uploads.Uploads(quoth.home, quoth.name)])
    index(quoth)
    assert (quoth.status(), kept(home)) == ([], [])
