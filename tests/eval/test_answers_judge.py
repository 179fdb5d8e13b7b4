"""Real Ragas against a scripted judge, which takes a statement as backed when the context has its words."""

import json
import re
import shutil
import signal
import threading
import time

import pytest

from core.errors import LLMError
from eval.answers.evaluate import evaluate_answers
from eval.answers.judge import CONCURRENT_CALLS
from eval.datasets.dataset import load_dataset
from eval.runs import DEFAULT
from tests.app.test_privacy import contacts, tracing
from tests.support.commands import run_json, start
from tests.support.llm_server import Reply, ScriptedServer

QUESTION = "For how long does the warranty cover the X300?"
COVERED = "The X300 and X500 are covered for two years from the invoice date."
ROWS = [
    {"id": "cover", "question": QUESTION, "answer": COVERED, "source": "warranty.md"},
    {"id": "loaf", "question": "How long should I bake a sourdough loaf?", "answer": ""},
]
METRICS = ["faithfulness", "answer_relevancy", "context_precision", "context_recall", "factual_correctness"]


def given(body):
    prompt = body["messages"][0]["content"]
    return json.JSONDecoder().raw_decode(prompt, prompt.lower().rindex("input: {") + len("input: "))[0]


def scoring(judge):
    """Its other requests are streamed, and settle a sentence while an answer is written."""
    return [body for body in judge.requests if not body.get("stream")]


def is_trial(body):
    return body.get("stream") or (
        "X300" not in str(given(body)) and bool(re.search("Harbour|I don't know", str(given(body))))
    )


def fair(body):
    if body.get("stream"):
        return "UNKNOWN"
    asked = given(body)
    text = asked.get("answer") or asked.get("response") or ""
    claims = asked.get("statements") or re.split(r"(?<=\.) ", text)
    judged = [
        {"statement": claim, "reason": "", "verdict": (backed := int(claim in asked.get("context", "")))}
        | {"attributed": backed}
        for claim in claims
    ]
    question = "When does the Harbour Museum open?" if is_trial(body) else QUESTION
    return json.dumps(
        {
            "statements": judged if "statements" in asked else claims,
            "claims": claims,
            "classifications": judged,
            "reason": "",
            "verdict": judged[0]["verdict"],
            "question": question,
            "noncommittal": int("know" in text),
        }
    )


def after_trial(reply):
    return lambda body: fair(body) if is_trial(body) else reply(body) if callable(reply) else reply


@pytest.fixture
def judge(monkeypatch):
    with ScriptedServer() as server:
        server.say(fair)
        monkeypatch.setenv("QUOTH_JUDGE__MODEL", "referee")
        monkeypatch.setenv("QUOTH_JUDGE__BASE_URL", server.url)
        yield server


@pytest.fixture
def questions(tmp_path):
    (tmp_path / "questions.jsonl").write_text("\n".join(map(json.dumps, ROWS)))
    return tmp_path / "questions.jsonl"


@pytest.fixture
def evaluate(judge, llm, examples, open_quoth, questions, home):
    llm.say(f"{COVERED} [1] Every buyer gets a bicycle. [1]")
    return lambda **settings: evaluate_answers(load_dataset(open_quoth(**settings), questions), home)


def test_five_metrics_are_right_and_a_second_run_asks_nothing(evaluate, judge, home, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-openai-only")
    judge.say(lambda body: f"<think>{{maybe}}</think>```json\n{fair(body)}\n```")
    result, outages = evaluate()

    passages = result.questions["cover"]["answer"]["passages"]
    rank = next(rank for rank, passage in enumerate(passages, 1) if COVERED in passage["text"])
    scores = [result.scores[DEFAULT][metric]["cover"] for metric in METRICS]
    assert scores == pytest.approx([0.5, 1, 1 / rank, 1, 0.67], abs=1e-4)
    assert result.unscored["faithfulness"] == {"declined": 1}
    assert result.unscored["context_recall"] == {"unanswerable": 1}
    assert not outages
    assert {body["response_format"]["type"] for body in scoring(judge)} == {"json_schema"}
    assert set(judge.keys) == {"Bearer none"}
    assert all(re.fullmatch(r'\{"score": [\d.]+\}', path.read_text()) for path in home.glob("cache/judge/*"))

    calls = len(scoring(judge))
    assert evaluate()[0].scores == result.scores
    assert len(scoring(judge)) == calls
    evaluate(judge={"model": "another"})
    assert len(scoring(judge)) == 2 * calls


def test_the_built_in_judge_scores_the_metrics_on_which_it_passes_its_trial(
    scripted, llm, examples, open_quoth, models, questions, home, monkeypatch
):
    def reply(messages, schema):
        assert schema["additionalProperties"] is False
        if schema["title"] == "ContextPrecisionOutput":
            assert schema["properties"]["verdict"]["enum"] == [0, 1]
            return '{"reason": "Fine.", "verdict": 1}'
        return fair({"messages": messages})

    scripted.json = reply
    monkeypatch.setattr(models.built_in("scripted"), "_folder", home)
    llm.say(f"{COVERED} [1] Every buyer gets a bicycle. [1]")
    result, _ = evaluate_answers(load_dataset(open_quoth(), questions), home, built_in_judge=True)
    assert [metric for metric in METRICS if metric not in result.scores[DEFAULT]] == ["context_precision"]
    assert result.scores[DEFAULT]["faithfulness"] == {"cover": 0.5}
    assert any("its context_precision was 1.00" in note for note in result.notes)


def test_a_judge_that_agrees_with_everything_is_refused_at_once_and_may_be_mended(evaluate, judge, llm):
    judge.say('{"reason": "Fine.", "verdict": 1}')
    with pytest.raises(LLMError, match=r"context_precision was 1\.00 for a plainly good sample and 1\.00 for a"):
        evaluate()
    assert (len(judge.requests), len(llm.requests)) == (2, 0)
    judge.say(fair)
    assert evaluate()[0].scores[DEFAULT]["faithfulness"] == {"cover": 0.5}


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (Reply("overloaded", status=500), "judge error"),
        ("I would say it is fine.", "judge unparseable"),
        (lambda body: re.sub(r'(verdict|attributed|noncommittal)": \d', r'\1": 7', fair(body)), "judge unparseable"),
        (Reply('{"statements": [', finish_reason="length"), "judge cut off"),
    ],
)
def test_failures_are_counted_and_not_cached(evaluate, judge, reply, reason):
    judge.say(after_trial(reply))
    result, _ = evaluate()
    assert [result.unscored[metric][reason] for metric in METRICS] == [1] * 5
    assert not set(METRICS) & set(result.scores[DEFAULT])
    judge.say(fair)
    assert set(METRICS) <= set(evaluate()[0].scores[DEFAULT])


def test_no_claims_and_a_prompt_that_was_cut_give_no_score(evaluate, judge):
    def faulty(body):
        if body["response_format"]["json_schema"]["name"] == "ContextRecallOutput":
            return Reply(fair(body), prompt_tokens=512)
        return json.dumps(json.loads(fair(body)) | {"statements": [], "claims": []})

    judge.say(after_trial(faulty))
    unscored = evaluate()[0].unscored
    assert unscored["faithfulness"]["judge gave no score"] == unscored["factual_correctness"]["judge gave no score"]
    assert unscored["context_recall"]["judge cut off"] == 1


def test_parameters_that_the_server_refuses_are_dropped(evaluate, judge):
    def strict(body):
        refused = [name for name in ("max_tokens", "temperature") if name in body]
        return Reply(f"Unsupported: {refused[0]}", status=400) if refused else fair(body)

    judge.say(strict)
    assert evaluate(judge={"max_tokens": 3000})[0].scores[DEFAULT]["faithfulness"] == {"cover": 0.5}
    assert judge.requests[-1]["max_completion_tokens"] == 3000


def test_a_judge_that_is_down_gets_one_line(evaluate, judge):
    judge.server_close()
    with pytest.raises(LLMError, match=r"^Cannot reach the judge at 127\.0\.0\.1:\d+\. [^\n]*$"):
        evaluate()


def test_a_judge_that_goes_down_later_costs_no_answers(evaluate, judge):
    judge.say(after_trial(Reply("The key sesame has expired", status=401)))
    result, (outage,) = evaluate(judge={"api_key": "sesame"})
    assert "The key *** has expired" in outage
    assert [result.unscored[metric]["judge down"] for metric in METRICS] == [1] * 5
    assert "cover" in result.scores[DEFAULT][result.headline]


def test_calls_overlap_within_a_bound(evaluate, judge):
    open_calls, counts = [], []

    def slow(body):
        open_calls.append(1)
        counts.append(len(open_calls))
        time.sleep(0.3)
        open_calls.pop()
        return fair(body)

    judge.say(after_trial(slow))
    evaluate()
    assert 1 < max(counts) <= CONCURRENT_CALLS


@pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed")
def test_after_ctrl_c_it_resumes_and_contacts_only_the_judge(judge, examples, questions, tmp_path, monkeypatch):
    home = shutil.copytree(examples.settings.home, tmp_path / "copy", ignore=shutil.ignore_patterns("indexes"))
    monkeypatch.setenv("QUOTH_HOME", str(home))
    interrupted = threading.Event()

    def hangs_on_recall(body):
        if body["response_format"]["json_schema"]["name"] == "ContextRecallOutput":
            interrupted.wait(120)
        return fair(body)

    judge.say(after_trial(hangs_on_recall))
    first = start("eval", "answers", questions)
    while len(list(home.glob("cache/judge/*"))) < 2 * len(METRICS) - 1:  # the trial, and all scores but one
        assert first.poll() is None, first.stderr.read()
        time.sleep(0.1)
    time.sleep(0.2)
    first.send_signal(signal.SIGINT)
    assert "Traceback" not in first.communicate(timeout=60)[1]
    interrupted.set()

    calls = len(judge.requests)
    with ScriptedServer() as langsmith:  # which Ragas's callbacks would upload to
        monkeypatch.setenv("LANGSMITH_TRACING", "true")
        monkeypatch.setenv("LANGSMITH_ENDPOINT", langsmith.url)
        result = run_json("eval", "answers", questions, prefix=tracing(tmp_path / "calls.log"))
    assert len(judge.requests) == calls + 1
    assert set(METRICS) <= set(result["metrics"][DEFAULT])
    assert contacts(tmp_path / "calls.log") == {("127.0.0.1", judge.server_port)}
