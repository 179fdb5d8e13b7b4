"""`quoth eval answers` without a judge."""

import json
import re
import sys

import pytest

from answering.prompt import NO_ANSWER
from core.errors import LLMError, QuothError
from eval.answers.evaluate import evaluate_answers
from eval.answers.local_metrics import _words
from eval.datasets.dataset import load_dataset
from eval.reports.summary import gate, summarise
from eval.runs import DEFAULT, load_run
from tests.support.commands import run, run_json
from tests.support.llm_server import Reply

BATTERY = "My X500 shows E105, which battery do I need?"
WARRANTY = "For how long does the warranty cover the X300?"
POWER = "What is the maximum power consumption of the X500?"
STRIP = "How much insulation should I strip when wiring the terminals?"
LOAF = "How long should I bake a sourdough loaf?"
COVERED = "The X300 and X500 are covered for two years from the invoice date."


def questions_file(folder, *rows):
    (folder / "questions.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return folder / "questions.jsonl"


@pytest.fixture
def evaluate(examples, open_quoth, tmp_path, home):
    return lambda *rows: evaluate_answers(load_dataset(open_quoth(), questions_file(tmp_path, *rows)), home)


def mark(body, source):
    return re.search(rf"(\[\d+\]) \S*{source}", body["messages"][-1]["content"])[1]


def test_the_command_scores_quoted_answers_and_keeps_every_one(examples, tmp_path):
    path = questions_file(
        tmp_path,
        {"id": "strip", "question": STRIP, "answer": "7 MM.", "source": "wiring.md"},
        {"id": "loaf", "question": LOAF, "answer": ""},
    )
    options = ("--out", tmp_path / "out", "--fail-under", 1, "--fail-under", "faithfulness=0.1")
    result = run_json("eval", "answers", path, *options, status=1)

    metrics = result["metrics"][DEFAULT]
    for metric in ("cited_answer_rate", "citation_recall", "string_present", "right_decline_rate"):
        assert metrics[metric] == 1
    assert metrics["wrong_decline_rate"] == 0
    assert result["unscored"]["faithfulness_by_entailment"] == {"not applicable (quoted)": 1, "declined": 1}
    assert [failure.split(".")[0] for failure in result["failures"]] == ["faithfulness was not measured"]
    rows = [json.loads(line) for line in (tmp_path / "out" / "answers.jsonl").read_text().splitlines()]
    assert [(row["id"], row["declined"]) for row in rows] == [("strip", False), ("loaf", True)]
    asked = examples.ask(STRIP).to_json()
    assert (set(rows[0]), rows[0]["citations"]) == ({"id", *asked}, asked["citations"])
    kept = load_run(examples.settings.home, result["run"])
    assert [{"id": key} | question["answer"] for key, question in kept.questions.items()] == rows


def test_written_answers_get_exact_scores_and_every_gap_is_counted(llm, evaluate):
    def half_invented(body):
        other = "[2]" if mark(body, "warranty.md") == "[1]" else "[1]"
        return f"{COVERED} {mark(body, 'warranty.md')} Every buyer also gets a free bicycle. {other}"

    no_answer = [NO_ANSWER, "", NO_ANSWER]  # before and after the second search
    llm.say(half_invented, *no_answer, Reply("The X500 dr", finish_reason=None), "Bananas ripen quickly.")
    result, outages = evaluate(
        {"id": "half", "question": WARRANTY, "answer": "Two years.", "sources": ["warranty.md", "mqtt.md"]},
        {"id": "declined", "question": BATTERY, "answer": "CR2032", "source": "x500-e105.md"},
        {"id": "broken", "question": POWER, "answer": "9 W", "source": "x500-datasheet.pdf"},
        {"id": "uncited", "question": BATTERY, "source": "x500-e105.md", "made_by": "drafter"},
        {"id": "loaf", "question": LOAF, "answer": ""},
    )

    scores = result.scores[DEFAULT]
    assert scores[result.headline] == {"half": 1, "declined": 0, "broken": 0, "uncited": 0, "loaf": 1}
    assert scores["cited_answer_rate"] == {"half": 1, "declined": 0, "uncited": 0}
    assert scores["citation_precision"] == {"half": 0.5}
    assert scores["citation_recall"] == {"half": 0.5, "uncited": 0}
    assert scores["wrong_decline_rate"] == {"half": 0, "declined": 1, "uncited": 0}
    assert scores["right_decline_rate"] == {"loaf": 1}
    assert scores["complete_rate"]["broken"] == 0
    assert scores["id_based_context_recall"] == {"half": 0.5, "declined": 1, "broken": 1, "uncited": 1}
    sources = {passage["source"] for passage in result.questions["half"]["answer"]["passages"]}
    assert scores["id_based_context_precision"]["half"] == 1 / len(sources)
    assert scores["faithfulness_by_entailment"]["half"] == 0.5
    assert scores["string_present"] == {"half": 1}
    gaps = {"declined": 1, "writer failed": 1, "without a reference": 1, "unanswerable": 1}
    assert result.unscored["string_present"] == gaps
    for metric, scored in scores.items():
        assert len(scored) + sum(result.unscored.get(metric, {}).values()) == 5
    assert result.notes[0].startswith("Model-made questions: 1 of 5, by drafter.")
    assert not outages


def test_without_sources_the_headline_matches_references_and_a_decline_misses(llm, evaluate):
    llm.say(f"{COVERED} [1]", NO_ANSWER)
    result, _ = evaluate(
        {"id": "a", "question": WARRANTY, "answers": ["24 months", "two years"]},
        {"id": "b", "question": BATTERY, "answer": "CR2032"},
    )
    assert (result.headline, result.scores[DEFAULT][result.headline]) == ("right_answer_rate", {"a": 1, "b": 0})


@pytest.mark.parametrize(
    ("reference", "response", "present"),
    [
        ("9 W.", "At most 9 w, at 24 V.", True),
        ("No.", "Note this.", False),
        ("5", "3.5", False),
        ("北京", "在北京市", True),
    ],
)
def test_presence_goes_by_whole_words(reference, response, present):
    assert (_words(reference) in _words(response)) is present


@pytest.mark.parametrize(
    ("row", "reply", "grade"),
    [
        ({"answer": "The X300 has a warranty of two years."}, COVERED, "right"),
        ({"answer": "2 years"}, COVERED, "right"),
        ({"answer": "Five years.", "source": "warranty.md"}, COVERED, "wrong"),
        ({"answer": "The X300 is not covered at all."}, COVERED, "wrong"),
        ({"answer": "For as long as the first buyer owns it."}, COVERED, "wrong"),
        ({"answer": ""}, COVERED, "wrong"),
        ({"source": "warranty.md"}, COVERED, "with no expected answer"),
        ({"source": "warranty.md", "wrong_answer": "Bananas ripen."}, "Bananas ripen.", "wrong"),
        ({"answer": "Two years."}, NO_ANSWER, "declined"),
        ({"answer": ""}, NO_ANSWER, "rightly declined"),
    ],
)
def test_an_answer_is_graded_by_what_it_says(llm, evaluate, row, reply, grade):
    llm.say(lambda body: f"{reply} {mark(body, 'warranty.md')}" if reply == COVERED else reply)
    result, _ = evaluate({"id": "a", "question": WARRANTY} | row)
    assert result.questions["a"]["grade"] == grade


def test_the_command_leads_with_counts_and_reads_ragas_columns(examples, tmp_path):
    rows = f"user_input,answer,ground_truth\n{STRIP},9 mm,7 mm\n{POWER},9 W,250 W\n"
    (tmp_path / "ragas.csv").write_text(rows)
    first, *lines = run("eval", "answers", tmp_path / "ragas.csv").stdout.splitlines()
    assert first == "Of 2 questions: 1 right, 1 wrong, 0 declined, 0 rightly declined."
    assert "250 W" in "".join(lines)


def test_a_gate_fails_where_a_document_has_gone_or_an_answer_failed(llm, evaluate):
    llm.say(f"{COVERED} [1]", Reply("The X500 dr", finish_reason=None))
    result, _ = evaluate(
        {"question": WARRANTY, "sources": ["warranty.md", "gone.md"]}, {"question": POWER, "source": "wiring.md"}
    )
    failures = gate(summarise(result), {"": 0}, None)
    assert failures == ["No document matches 1 label of questions.jsonl.", "The writer failed on 1 question."]


def test_a_dead_writer_ends_a_long_run_early(llm, evaluate):
    llm.say(Reply("no such model", status=404))
    with pytest.raises(LLMError, match=r"No answer was written.*no such model"):
        evaluate(*({"id": number, "question": BATTERY} for number in range(20)))
    assert len(llm.requests) == 5


def test_a_run_without_one_written_answer_fails(llm, examples, tmp_path):
    llm.say(Reply("no such model", status=404))
    done = run("eval", "answers", questions_file(tmp_path, {"question": BATTERY, "source": "x500-e105.md"}), status=1)
    assert "1 writer failed" in done.stdout
    assert "No answer was written" in done.stderr


def test_without_the_extra_it_says_how_to_install_it(evaluate, monkeypatch):
    monkeypatch.setitem(sys.modules, "ragas", None)
    with pytest.raises(QuothError, match=r"pip install '\.\[eval\]'"):
        evaluate({"question": BATTERY})


def test_help_imports_nothing_heavy(monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    assert not re.search(r"\| +(ragas|openai|numpy)$", run("eval", "answers", "--help").stderr, re.MULTILINE)
