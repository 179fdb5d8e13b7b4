"""`quoth testset`, with a scripted LLM."""

import json

import pytest

from core.errors import QuothError
from eval.datasets.dataset import load_dataset
from eval.datasets.testset import draft_testset
from eval.runs import begin_run
from quoth import Text
from tests.support.commands import run, run_json
from tests.support.llm_server import Reply

PUMP = (
    "The pump is blue and\nweighs 4 kg. Its filter must be rinsed in warm water every month, "
    "and replaced once a year by a trained fitter who has the right spanner."
)


def draft(**changes):
    return json.dumps({"question": "What does the pump weigh?", "answer": "4 kg", "quote": "weighs 4 kg"} | changes)


def longest_line(body):
    line = max(body["messages"][-1]["content"].splitlines()[2:], key=len)
    return f"<think>SECRET {{</think>```json\n{draft(question=f'What about {line[:40]}?', quote=line)}\n```"


def rows_of(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


@pytest.fixture
def pumps(llm, quoth):
    quoth.ingest_texts([Text("stub", "Too short to ask about."), *(Text(f"pump{n}", PUMP) for n in range(12))])
    return quoth


def test_rows_are_spread_seeded_and_ready_to_evaluate(llm, examples, tmp_path):
    llm.say(longest_line)
    path = tmp_path / "new" / "set.jsonl"
    assert run_json("testset", "--count", 8, "--out", path)["written"] == 8

    rows = rows_of(path)
    assert len({row["sources"][0]["source"] for row in rows}) == 8
    assert {row["made_by"] for row in rows} == {"scripted"}
    assert "SECRET" not in path.read_text(encoding="utf-8")
    dataset = load_dataset(examples, path)
    assert (len(dataset.labelled), dataset.problems) == (8, [])
    assert begin_run("retrieval", dataset, "mrr").notes[0].startswith("Model-made questions: 8 of 8, by scripted.")
    draft_testset(examples, tmp_path / "again.jsonl", 8)
    assert rows_of(tmp_path / "again.jsonl") == rows


def test_bad_drafts_are_dropped_and_counted(llm, pumps, tmp_path):
    llm.say(
        draft(quote="blue  and weighs 4 kg"),
        draft(question="what does the PUMP weigh"),
        "Here is a question for you.",
        draft(answer=""),
        draft(answer="\ud83d four"),
        draft(question="According to the passage, what is blue?"),
        draft(question="What is blue?", quote="The pump is red"),
        Reply("{", finish_reason="length"),
        draft(question="Is the text editor blue?", answer="<think>Hm.</think>No").replace("<", "\\u003c"),
    )
    drafting = draft_testset(pumps, tmp_path / "set.jsonl", 3)

    dropped = {"duplicate": 4, "malformed": 3, "refers to the passage": 1, "quote not found": 1, "LLM failed": 1}
    assert (drafting.written, drafting.dropped, drafting.problem) == (2, dropped, "")
    first, second = rows_of(drafting.path)
    assert first["sources"][0]["quote"] in PUMP
    assert second["answer"] == "No"
    assert not any("Too short" in llm.prompt(number) for number in range(len(llm.requests)))


def test_finished_rows_outlast_a_failing_llm_and_are_never_overwritten(llm, pumps, tmp_path):
    llm.say(draft(), Reply("gone", status=404))
    path = tmp_path / "set.jsonl"
    done = run("testset", "--out", path, status=1)
    assert "Wrote 1 of 30 questions" in done.stdout
    assert "404" in done.stderr
    with pytest.raises(QuothError, match="exists already"):
        draft_testset(pumps, path, 1)
    assert len(rows_of(path)) == 1


def test_no_file_is_left_without_a_row(llm, pumps, tmp_path):
    assert "No draft could be used" in draft_testset(pumps, tmp_path / "set.jsonl", 1).problem
    assert not (tmp_path / "set.jsonl").exists()


def test_it_needs_an_llm(examples, tmp_path):
    with pytest.raises(QuothError, match=r"or set llm\.model"):
        draft_testset(examples, tmp_path / "set.jsonl", 1)
