"""Documents that come from watched folders, addresses and LlamaIndex."""

import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from quoth import Filters
from tests.support.files import counts, found, write, write_pdf


def test_watching_follows_additions_edits_renames_and_deletions(quoth, docs, stop):
    reports = quoth.watch(write(docs, {"a.txt": "Alpha."}), stop=stop)
    assert counts(next(reports)) == (1, 0, 0, 0)
    write(docs, {"new/b.txt": "Bravo."})
    assert counts(next(reports)) == (1, 0, 1, 0)
    write(docs, {"a.txt": "Apple."})
    assert counts(next(reports)) == (0, 1, 1, 0)
    (docs / "new").rename(docs / "moved")
    assert next(reports).embedded == 0
    (docs / "a.txt").unlink()
    assert counts(next(reports)) == (0, 0, 1, 1)
    assert found(quoth, "bravo apple") == ["docs/moved/b.txt"]


def test_watching_outlives_a_folder_that_goes_and_comes_back(quoth, docs, stop):
    reports = quoth.watch(write(docs, {"a.txt": "Alpha."}), stop=stop)
    next(reports)
    shutil.rmtree(docs)
    assert "does not exist" in next(reports).failed[0].reason
    write(docs, {"a.txt": "Alpha.", "b.txt": "Bravo."})
    assert counts(next(reports)) == (1, 0, 1, 0)


def test_watching_one_file_that_an_editor_replaces(quoth, docs, stop):
    reports = quoth.watch(write(docs, {"a.txt": "Alpha."}) / "a.txt", stop=stop)
    next(reports)
    (write(docs, {"a.tmp": "Bravo."}) / "a.tmp").replace(docs / "a.txt")
    assert counts(next(reports)) == (0, 1, 0, 0)


@pytest.fixture
def site(docs):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=docs)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_addresses_are_fetched_by_their_type(open_quoth, docs, site):
    quoth = open_quoth(ingest={"max_megabytes": 1})
    write(docs, {"guide/index.html": "<nav>Menu</nav><p>Prime the pump.</p>", "a.mp3": "x", "big.txt": "x" * 2**21})
    write_pdf(docs / "sheet.pdf", "The valve is red.")
    with_password = site.replace("//", "//me:secret@")
    report = quoth.ingest(
        f"{with_password}/guide", *(f"{site}/{name}" for name in ("sheet.pdf", "a.mp3", "big.txt", "no"))
    )
    assert [note.reason.partition(".")[0] for note in report.failed] == [
        "It is audio/mpeg, which Quoth does not read",
        "It is larger than 1 MB",
        "The server answered 404",
    ]
    assert found(quoth, "pump") == [f"{site}/guide"]
    assert found(quoth, "valve", Filters(types=["pdf"])) == [f"{site}/sheet.pdf"]
    assert counts(quoth.ingest(f"{site}/sheet.pdf")) == (0, 0, 1, 0)
    assert quoth.remove(f"{site}/guide") == [f"{site}/guide"]


def test_llamaindex_documents_go_in_and_nodes_come_out(quoth, docs):
    from llama_index.core import SimpleDirectoryReader

    from quoth.llamaindex import QuothRetriever, as_texts

    write(docs, {"a.txt": "The pump is blue.", "b.txt": "Lunch is at noon."})
    for expected in ((2, 0, 0, 0), (0, 0, 2, 0)):
        assert counts(quoth.ingest_texts(as_texts(SimpleDirectoryReader(docs).load_data()))) == expected
    [node] = QuothRetriever(quoth, k=1).retrieve("What colour is the pump?")
    assert (node.text, node.metadata["source"]) == ("The pump is blue.", str(docs / "a.txt"))
