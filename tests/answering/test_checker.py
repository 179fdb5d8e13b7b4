import json
from types import SimpleNamespace

import pytest

from answering.check.facts import facts_in, keys_in
from tests.support.commands import run_json
from tests.support.files import write
from tests.support.llm_server import Reply, ScriptedServer

FILES = {
    "ferry.md": "# Ferry\n\nThe ferry to Bergen leaves at 9 on weekdays. A ticket costs $1,200 a year. "
    "Dogs are not allowed on the upper deck. The ship was built in March 1998 by Ulstein.",
    "cafe.md": "# Ferry cafe\n\nThe cafe on the ferry closes at 17 and takes cards only.",
}
QUESTION = "Tell me about the ferry to Bergen"


@pytest.fixture
def check(llm, open_quoth, docs):
    open_quoth().ingest(write(docs, FILES))

    def first_sentence(reply, check="light", **settings):
        llm.say(reply)
        answer = open_quoth(answer={"decline_below": 0, "check": check}, **settings).ask(QUESTION)
        first = answer.sentences[0]
        return SimpleNamespace(**dict(first), quotes=[answer.cited[number - 1] for number in first.citations])

    return first_sentence


def test_true_sentences_are_supported_by_their_exact_words(check, scripted):
    scripted.logit = lambda prompt: 12
    for reply, words in [
        ("Dogs are not allowed on the upper deck [1].", "Dogs are not allowed on the upper deck."),
        ("A yearly ticket costs $1200 [1].", "A ticket costs $1,200 a year."),
        ("According to passage 1, Ulstein built the ship in 1998.", "The ship was built in March 1998 by Ulstein."),
    ]:
        sentence = check(reply, check="full")
        assert (sentence.verdict, [quote.text for quote in sentence.quotes]) == ("supported", [words])


@pytest.mark.parametrize("mark", ["", "[1]", "[2]", "[7]"])
def test_the_citation_is_where_the_evidence_is_whatever_the_mark(check, mark):
    assert [quote.source for quote in check(f"The cafe closes at 17 {mark}.").quotes] == ["docs/cafe.md"]


def test_what_no_passage_has_is_unsupported_and_named(check):
    for reply, reason in [
        ("A ticket costs $1,300 a year [1].", "No passage has “1,300”."),
        ("The ship was built in June 1998 [1].", "No passage has “June”."),
        ("The ship was built by Meyer [1].", "No passage has “Meyer”."),
        ("The ferry to Bergen leaves at 17 on weekdays [1].", "The cited words say otherwise."),
        ("Dogs are allowed on the upper deck [1].", "The cited words say otherwise."),
    ]:
        sentence = check(reply)
        assert (sentence.verdict, sentence.reason) == ("unsupported", reason)


def test_a_changed_word_is_never_supported(check):
    for reply in [
        "The ferry to Bergen arrives at 9 on weekdays.",
        "Cats are not allowed on the upper deck.",
        "Dogs are not allowed on the lower deck.",
        "The cafe on the ferry takes cash only.",
        "A ticket costs $1,200 a month.",
        "A ticket costs $12.00 a year.",
    ]:
        assert check(reply).verdict != "supported", reply


def test_what_is_no_invention_is_not_accused(llm, check, quoth):
    gap = "Bicycles, trailers, lockers and luggage are not covered in detail in the passages."
    llm.say(f"The cafe takes cards only [2].\n(Passage 2)\n{gap}")
    assert "unsupported" not in [sentence.verdict for sentence in quoth.ask(QUESTION).sentences]
    sentence = "Lunch - Repeat steps 7 and 8, and wait 5 minutes."
    assert [fact.text for fact in facts_in(sentence, names=True) if fact.accuses] == ["5"]


def test_labels_and_code_get_no_verdict(llm, check, quoth):
    llm.say("## Ferry times\nNote these:\n```\nbook --seats 99\n```\nThe cafe takes cards only [2].")
    assert [sentence.verdict for sentence in quoth.ask(QUESTION).sentences[:4]] == [None, None, None, "supported"]


@pytest.mark.parametrize("form", ["## {}", "**{}**", "{}:"])
def test_a_claim_is_checked_however_it_is_set(check, form):
    assert check(form.format("A ticket costs $1,300 a year")).verdict == "unsupported"


def test_the_rows_of_a_table_are_claims_and_its_header_is_none(llm, check, quoth):
    llm.say("| Ship | Built by |\n|---|---|\n| Ferry | Meyer [1] |\n\nThe cafe takes cards only [2].")
    assert [sentence.verdict for sentence in quoth.ask(QUESTION).sentences[:3]] == [None, None, "unsupported"]


def test_the_built_in_model_is_a_second_judge_of_an_llm(check, scripted):
    true = "A yearly ticket costs $1200 [1]."
    for logit, is_supported in ((12, True), (-30, False)):
        scripted.logit = lambda prompt, logit=logit: logit
        assert (check(true, check="full").verdict == "supported") == is_supported
    assert "A ticket costs $1,200 a year." in scripted.prompts[-1]
    assert (check(true, check="light").verdict, len(scripted.prompts)) == ("unverified", 2)


def test_a_count_of_rows_is_quoths_own_and_no_quote(quoth, docs):
    quoth.ingest(write(docs, {"fares.csv": "Who,Fare\nAdult,4\nChild,2"}))
    [sentence] = quoth.ask("How many rows does the table have?").sentences
    assert ("has 2 rows" in sentence.text, sentence.verdict) == (True, "computed")


@pytest.mark.parametrize(
    ("ruling", "verdict"),
    [
        ("SUPPORTED: the cafe on the ferry closes at 17", "supported"),
        ("CONTRADICTED: “The cafe on the ferry closes at 17”", "unsupported"),
        ("SUPPORTED: words that no passage holds", "unverified"),
        ("UNKNOWN", "unverified"),
        (Reply("down", status=500), "unverified"),
    ],
)
def test_a_judge_settles_the_unverified_only_with_real_words(check, ruling, verdict):
    with ScriptedServer() as judge:
        judge.say(ruling)
        sentence = check("The cafe on the ferry is on the upper deck.", judge={"model": "judge", "base_url": judge.url})
    assert (sentence.verdict, bool(judge.requests)) == (verdict, True)


@pytest.mark.parametrize(
    ("claim", "source", "missing"),
    [
        ("It takes 2 years and $1200.50.", "two years, $1,200.5", []),
        ("It was due on Jan 5th.", "2024-01-05", []),
        ("Use the X-500 with 3.8.14.", "X500 and firmware 3.14.8", ["3.8.14"]),
        ("It weighs 8 kg.", "It weighs 3.8 kg.", ["8"]),
    ],
)
def test_facts_are_matched_by_value(claim, source, missing):
    assert [fact.text for fact in facts_in(claim, names=True) if fact.key not in keys_in(source)] == missing


def test_the_checker_is_scored_on_labelled_answers(tmp_path):
    true, false = "The mast is 24 metres tall.", "It was made in 1887."
    rows = [
        {"question": "How tall?", "passages": [true], "response": response, "unsupported": spans}
        for response, spans in ((true, []), (f"{true} {false}", [{"start": 43, "end": 47}]), (false, []))
    ]
    path = write(tmp_path, {"a.jsonl": "\n".join(map(json.dumps, [*rows, {"question": "?"}]))}) / "a.jsonl"
    found = run_json("eval", "grounding", path)
    assert found["metrics"] == {
        "supported_share": 0.5,
        "supported_precision": 1,
        "unsupported_share": 0.5,
        "unsupported_precision": 0.5,
        "unsupported_recall": 1,
        "answer_f1": 2 / 3,
    }
    assert "line 4" in found["problems"][0]
