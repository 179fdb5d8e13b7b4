import gzip
import json
import math
import random
from dataclasses import replace

import pytest
from scipy import stats

from eval.datasets.dataset import load_dataset
from eval.datasets.judgements import Target
from eval.datasets.questions import Label, read_questions
from eval.retrieval import SYSTEMS, evaluate_retrieval, kind_of, measure
from eval.statistics import compare, estimate
from eval.tuning import search as tuning
from eval.tuning.thresholds import fit_thresholds
from quoth import QuothError
from tests.support.commands import run, run_json
from tests.support.files import EXAMPLES, write, write_pdf

CORPUS = {"pump": "Prime the pump with water.", "valve 2": "The valve is red.", "lunch": "Lunch is at noon."}


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.fixture
def beir(tmp_path):
    queries = {"1": "prime the pump", "2": "when do we eat <script>", "3": "red valve"}
    files = {
        "corpus.jsonl.gz": gzip.compress(lines({"_id": key, "text": text} for key, text in CORPUS.items()).encode()),
        "queries.jsonl": lines({"_id": key, "text": text} for key, text in queries.items()),
        "qrels/test.tsv": "query-id\tcorpus-id\tscore\r\n1\tpump\t1\r\n2\tlunch\t1\r\n2\tpump\t0\r\nbroken\r\n",
        "qrels/train.tsv": "3\tvalve 2\t1\n",
    }
    return write(tmp_path / "set", files)


def test_metrics_on_a_worked_case():
    targets = [Target(name, grade, frozenset(), Label(name)) for name, grade in (("a", 2), ("b", 1), ("c", 1))]
    scores = measure({"q": ["x", "b", "a", "y"], "none": []}, {"q": targets, "none": targets}, 3)
    ideal = 2 + 1 / math.log2(3) + 1 / 2
    assert {name: each["q"] for name, each in scores.items()} == pytest.approx(
        {"ndcg@3": (1 / math.log2(3) + 2 / 2) / ideal, "recall@3": 2 / 3, "precision@3": 2 / 3, "mrr": 1 / 2}
    )
    assert {each["none"] for each in scores.values()} == {0}


def test_metrics_agree_with_trec_eval():
    trec_eval, rng = pytest.importorskip("pytrec_eval"), random.Random(5)
    names = {"ndcg@5": "ndcg_cut_5", "recall@5": "recall_5", "precision@5": "P_5", "mrr": "recip_rank"}
    grades = {
        str(key): {name: rng.randint(0, 3) for name in rng.sample("abcdefghijkl", key % 9 + 1)} for key in range(99)
    }
    rankings = {key: rng.sample("abcdefghijkl", rng.randint(1, 12)) for key in grades}
    targets = {key: [Target(*pair, frozenset(), Label(pair[0])) for pair in grades[key].items()] for key in grades}
    run = {key: {name: -rank for rank, name in enumerate(ranking)} for key, ranking in rankings.items()}
    expected = trec_eval.RelevanceEvaluator(grades, set(names.values())).evaluate(run)
    for name, scores in measure(rankings, targets, 5).items():
        assert scores == pytest.approx({key: expected[key][names[name]] for key in grades})


def test_intervals_and_the_paired_test_agree_with_scipy():
    before = [(number * 37 % 101) / 101 for number in range(80)]
    after = [score + ((number * 53 % 17) - 7) / 100 for number, score in enumerate(before)]
    found = estimate(before)
    assert (found.low, found.high) == pytest.approx(stats.ttest_1samp(before, 0).confidence_interval(), abs=0.01)
    change = compare(dict(enumerate(after)), dict(enumerate(before)))
    assert change.p == pytest.approx(stats.ttest_rel(after, before).pvalue, abs=0.02)
    assert (change.wins, change.losses) == tuple(
        sum(sign * (a - b) > 0 for a, b in zip(after, before, strict=True)) for sign in (1, -1)
    )


def test_kinds_of_query():
    queries = ["E104", "error E104", "why does my X500 keep restarting", "why does it keep restarting in 2020"]
    assert list(map(kind_of, queries)) == ["identifier", "identifier", "mixed", "prose"]


def test_a_beir_folder_gives_metrics_trec_files_a_report_and_a_gate(beir, tmp_path, quoth):
    first = run_json("eval", "retrieval", beir, "--out", tmp_path / "out", "--fail-under", "mrr=0.9")
    assert (first["metrics"]["keyword"]["ndcg@10"], first["metrics"]["dense"]["ndcg@10"]) == (0.5, 1.0)
    assert first["comparisons"]["dense"]["wins"] == 1
    assert first["problems"][0].startswith("test.tsv, line 5:")
    for system in SYSTEMS:
        assert (tmp_path / "out" / f"{system}.trec").read_text().startswith("1 Q0 pump 1 ")
    assert quoth.status() == []

    keyword_only = {"QUOTH_HOME": str(quoth.settings.home), "QUOTH_SEARCH__MODE": "keyword"}
    gate = ["--fail-under", "0.9", "--baseline", first["run"], "--out", tmp_path / "worse"]
    assert "ndcg@10 is 0.5000, under 0.9" in run("eval", "retrieval", beir, *gate, status=1, env=keyword_only).stderr
    page = (tmp_path / "worse" / "report.html").read_text()
    assert ("&lt;script&gt;" in page, "<script" in page, "<svg" in page, "http:" in page) == (True, False, True, False)
    assert [each["mean"] for each in run_json("eval", "runs")["runs"]] == [0.5, 1.0]


def test_a_significant_loss_against_a_baseline_fails_the_gate():
    from eval.reports.summary import gate, summarise
    from eval.runs import Run

    def scored(*scores):
        questions = {str(at): {"kind": "prose"} for at in range(len(scores))}
        return Run(
            "retrieval", "", "", {}, "mrr", {"default": {"mrr": dict(zip(questions, scores, strict=True))}}, questions
        )

    def failures(new):
        return gate(summarise(new, baseline), {}, baseline)

    baseline = scored(*[1.0] * 12)
    assert failures(scored(0.5, *[1.0] * 11)) == []
    assert "0.5000 under run" in failures(scored(*[0.5] * 12))[0]


def test_a_corpus_is_indexed_once(beir, quoth):
    stages = []
    load_dataset(quoth, beir)
    assert len(load_dataset(quoth, beir, split="train", progress=lambda stage, *_: stages.append(stage)).questions) == 1
    assert stages == []


@pytest.mark.parametrize(
    "content",
    [
        "question,answer,source,page\nWhat colour is the café?,Red,a.pdf,2\n",
        "```csv\nquestion,answer,source,page\nWhat colour is the café?,Red,a.pdf,2\n```\n",
        "\ufeffMy tests;;;\r\n\r\nQuestion;Answer;Source;Page\r\nWhat colour is the café?;Red; a.pdf ;2.0\r\n;;;\r\n",
        "question\tanswer\tsource\tpage\nWhat colour is the café?\tRed\ta.pdf\t2\n".encode("utf-16"),
    ],
)
def test_a_table_of_questions_as_people_save_it(tmp_path, content):
    [question], problems = read_questions(write(tmp_path, {"q.CSV": content}) / "q.CSV")
    assert (question.text, question.answers, question.labels) == (
        "What colour is the café?",
        ("Red",),
        (Label("a.pdf", 2),),
    )
    assert problems == []


def test_labels_outlive_rechunking_and_faults_are_named_by_line(open_quoth, docs, tmp_path):
    write_pdf(docs / "a.pdf", "The pump is blue.", "The valve is red.")
    write(docs, {"b.txt": " ".join(f"Rule {number} is about fuses." for number in range(40)) + " Lunch is at noon."})
    rows = [
        {"question": "valve colour", "source": "a.pdf", "page": 2},
        {"question": "lunch time", "sources": [{"source": "b.txt", "quote": "lunch is  at NOON"}]},
        {"question": "x", "source": "c.txt"},
        {"question": "y", "source": "a.pdf", "page": 7},
        {"question": "z", "source": "a.pdf", "quote": "not there"},
        {"answer": "no question"},
    ]
    path = write(tmp_path, {"q.jsonl": lines(rows) + "{broken\n"}) / "q.jsonl"
    open_quoth().ingest(docs)
    for tokens in (384, 64):
        quoth = open_quoth(ingest={"chunk_tokens": tokens})
        quoth.reindex()
        dataset = load_dataset(quoth, path)
        assert list(evaluate_retrieval(dataset)[0].scores["keyword"]["mrr"].values()) == [1, 1]
        assert sorted(problem.split(":")[0] for problem in dataset.problems) == [
            f"q.jsonl, line {n}" for n in range(3, 8)
        ]


def test_cross_validation_does_not_reward_luck():
    ids = [str(number) for number in range(20)]
    table = {"present": dict.fromkeys(ids, 0.5)} | {key: dict.fromkeys(ids, 0.49) | {key: 1.0} for key in ids}
    assert tuning.best_on(table, ids) != "present"
    assert set(tuning.cross_validate(table, ids).values()) == {0.49}


def test_tuning_replays_the_real_search_and_saves_what_is_better(quoth):
    quoth.ingest(EXAMPLES)
    quoth.save_tuned("search", {"alpha": 0.0, "rerank": False})
    dataset = load_dataset(quoth, EXAMPLES / "questions.jsonl", limit=20)

    def real_score():
        scores = evaluate_retrieval(dataset)[0].scores["default"]["ndcg@10"].values()
        return sum(scores) / len(scores)

    found = tuning.tune(dataset)
    assert found.present_score == pytest.approx(real_score())
    assert tuning.apply(dataset, replace(found, change=replace(found.change, p=0.01)))  # as on more questions
    assert quoth.search_settings().alpha == found.best["alpha"] > 0
    again = tuning.tune(dataset)
    assert again.present_score == pytest.approx(real_score())
    assert not tuning.apply(dataset, again)


def test_tuning_mends_a_threshold_that_declines_too_much(examples, open_quoth):
    dataset = load_dataset(open_quoth(answer={"decline_below": 0.99}), EXAMPLES / "questions.jsonl")
    found = fit_thresholds(dataset)
    assert found.is_better
    assert found.best["decline_below"] < 0.8


def test_tuning_needs_enough_questions(beir, quoth):
    with pytest.raises(QuothError, match="needs 10 labelled questions"):
        tuning.tune(load_dataset(quoth, beir))


def test_the_tune_command_plots_and_saves_nothing_unasked(quoth, tmp_path):
    quoth.ingest(EXAMPLES)
    quoth.save_tuned("search", {"alpha": 0.0, "rerank": False})
    found = run_json("tune", EXAMPLES / "questions.jsonl", "--limit", 14, "--out", tmp_path)
    assert (found["best"]["alpha"] > 0, found["applied"], quoth.search_settings().alpha) == (True, False, 0)
    assert (tmp_path / "tuning.html").read_text().count("<polyline") == len(found["curves"])


def test_a_gain_within_chance_is_not_saved_and_what_is_saved_can_be_reset(quoth):
    quoth.ingest(EXAMPLES)
    found = tuning.tune(dataset := load_dataset(quoth, EXAMPLES / "questions.jsonl", limit=14))
    lucky = replace(found, best=found.present | {"alpha": 0.9}, change=compare({"a": 1, "b": 1}, {"a": 0, "b": 1}))
    assert not tuning.apply(dataset, lucky)
    quoth.save_tuned("search", {"alpha": 0.9})
    assert "search.alpha = 0.9" in run("status").stdout
    run("tune", "--reset")
    assert quoth.status()[0].tuned == {}
