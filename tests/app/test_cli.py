import json
import subprocess
import sys
import urllib.error
import urllib.request

import pytest

from quoth import Filters
from tests.support import reference_pages
from tests.support.commands import QUOTH, run, run_json, serving
from tests.support.files import PROJECT, write, write_pdf


def test_from_ingest_to_answer_in_a_folder_with_someone_elses_modules(docs, examples_home):
    write_pdf(docs / "boat.pdf", "The boat was built in Bergen.", "The mast of the boat is 24 metres tall.")
    write(docs.parent, {f"{name}.py": "raise SystemExit('the wrong module')" for name in ("app", "core", "ingestion")})
    here = {"cwd": docs.parent}
    assert run_json("ingest", "docs", "--collection", "boats", **here)["added"] == 1
    hit = run_json("search", "mast", "-k", 1, "--exact", "--collection", "boats", **here)["hits"][0]
    assert (hit["source"], hit["page"], hit["keyword"]["rank"]) == ("docs/boat.pdf", 2, 1)
    answer = run_json("ask", "How tall is the mast?", "--collection", "boats", **here)
    assert answer["answer"] == "The mast of the boat is 24 metres tall. [1]"
    assert [(each["n"], each["source"], each["page"]) for each in answer["citations"]] == [(1, "docs/boat.pdf", 2)]
    assert run_json("status")["collections"][0]["documents"] == 1
    assert run_json("reindex", "--collection", "boats") == {"embedded": 0}
    assert "docs/boat.pdf" in run("list", "--collection", "boats").stdout
    assert run_json("remove", "boat.pdf", "--collection", "boats")["removed"] == 1


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["ask", " "], 2, "The question is empty"),
        (["ask", "Why?"], 1, "has no documents. Run `quoth ingest PATH`"),
        (["search", "x", "--alpha", "3"], 2, "alpha is wrong"),
        (["search", "x", "--collection", "../up"], 2, "collection is wrong"),
        (["status", "--config", "absent.toml"], 2, "Cannot read absent.toml"),
        (["ingest", "absent"], 1, "does not exist"),
        (["remove"], 2, "Name what to remove"),
    ],
)
def test_bad_input_gets_one_line(arguments, status, message):
    [line] = run(*arguments, status=status).stderr.splitlines()
    assert message in line


def test_a_failed_ingest_still_prints_its_report(docs):
    report = run_json("ingest", write(docs, {"a.txt": "Alpha.", "b.pdf": "No PDF."}), status=1)
    assert (report["added"], report["failed"][0]["source"]) == (1, "docs/b.pdf")


def test_markup_and_escape_codes_stay_text(quoth, docs):
    quoth.ingest(write(docs, {"[bold]\x1b[31m.txt": "The [red]pump[/red] costs :smile: $12."}))
    for arguments in (["search", "pump", "--mode", "keyword"], ["list"]):
        output = run(*arguments).stdout
        assert "[bold]\ufffd[31m.txt" in output
        assert "\x1b" not in output
    assert "[red]pump[/red] costs :smile: $12." in run("search", "pump", "--mode", "keyword").stdout


def imported_by(*arguments):
    done = subprocess.run([sys.executable, "-X", "importtime", QUOTH, *arguments], capture_output=True, text=True)
    assert done.returncode == 0
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}


def test_help_imports_no_model_database_or_web_library():
    imported = imported_by("--help")
    assert "typer" in imported
    assert not imported & {"numpy", "onnxruntime", "tokenizers", "sqlalchemy", "qdrant_edge", "streamlit", "fastapi"}


def test_a_warm_start_imports_no_torch(examples, monkeypatch):
    monkeypatch.setenv("QUOTH_MODELS__RUNTIME", "onnx")
    imported = imported_by("ask", "How long is the warranty?")
    assert "onnxruntime" in imported
    assert not imported & {"torch", "transformers", "sentence_transformers", "huggingface_hub", "llama_index", "openai"}


def status_of(address, **headers):
    try:
        return urllib.request.urlopen(urllib.request.Request(address, headers=headers), timeout=60).status
    except urllib.error.HTTPError as error:
        return error.code


def test_commands_work_beside_a_server_that_refuses_foreign_pages(docs, tmp_path, examples_home):
    with serving(write(docs, {"a.txt": "The pump is blue."})) as address:
        assert status_of(address) == status_of(address, Origin=address) == 200
        assert status_of(address, Host="elsewhere.example") == 403
        assert status_of(address, Origin="http://elsewhere.example") == 403
        assert run_json("ingest", write(tmp_path / "more", {"b.txt": "The valve is red."}))["added"] == 1
        assert run_json("ask", "What colour is the valve?")["citations"][0]["source"] == "more/b.txt"
        assert "--port" in run("serve", "--port", address.rpartition(":")[2], status=1).stderr


@pytest.mark.parametrize("name", reference_pages.PAGES)
def test_generated_pages_are_current(name):
    assert (PROJECT / "docs" / name).read_text() == reference_pages.PAGES[name](), "run `make docs`"


def test_the_example_questions_quote_their_sources(examples):
    for line in (PROJECT / "examples" / "questions.jsonl").read_text().splitlines():
        for label in json.loads(line)["sources"]:
            hits = examples.search(label["quote"], Filters(sources=[label["source"]]), mode="keyword").hits
            assert any(label["quote"] in hit.passage.text for hit in hits), label
