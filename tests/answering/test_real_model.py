"""The tests that fetch and run the real built-in model. One file, so that they never run side by side."""

from playwright.sync_api import expect

from eval.datasets.testset import draft_testset
from quoth import Writer
from tests.support.cases import CASES, assert_case_holds, converse
from tests.support.commands import serving
from tests.support.files import EXAMPLES, write
from tests.support.tables import ORDERS
from tests.web.conftest import open_tab  # noqa: F401
from tests.web.steps import ask


def test_the_default_settings_answer_follow_up_and_decline(monkeypatch, open_quoth, docs):
    monkeypatch.delenv("QUOTH_ANSWER__WRITER")
    quoth = open_quoth()
    quoth.ingest(EXAMPLES)

    answer = quoth.ask("When can I call support?")
    assert (answer.writer, answer.notices) == (Writer.BUILT_IN, [])
    assert (answer.sentences[0].verdict, answer.sentences[-1].verdict) == ("supported", "quoted")
    assert answer.cited[0].source == "examples/policies/support-hours.txt"
    assert not list((quoth.settings.cache).glob("writers-*/*/download-*"))

    *_, fix = converse(quoth, "What does E104 mean?", "My temperature reading jumps around", "and how do I fix it?")
    assert {citation.name for citation in fix.cited or fix.closest} == {"temperature-readings.md"}
    assert "Never use solvents or sprays" in quoth.ask("Can I clean it with a spray?").text
    assert quoth.ask("How much does the X700 weigh?").declined

    for name in CASES:
        assert_case_holds(quoth, name)

    orders = quoth.collection("orders")
    orders.ingest(write(docs, {"orders.csv": ORDERS}))
    assert "is Acme: 7." in orders.ask("What is the total quantity that Acme ordered?").text
    assert ": 3." in orders.ask("how many orders were placed in 2023").text
    assert orders.ask("What is the average delivery time?").declined


def test_it_answers_in_the_chat_and_drafts_a_question(monkeypatch, open_quoth, docs, tmp_path, open_tab):  # noqa: F811
    monkeypatch.delenv("QUOTH_ANSWER__WRITER")
    quoth = open_quoth()
    quoth.ingest(write(docs, {"hours.txt": (EXAMPLES / "policies" / "support-hours.txt").read_bytes()}))
    assert draft_testset(quoth, tmp_path / "set.jsonl", 1).written == 1
    with serving() as address:
        tab = open_tab(address, viewport={"width": 390, "height": 800})
        expect(tab.get_by_text("Answers are written by the built-in model")).to_be_visible()
        reply = ask(tab, "When can I call support?")
        expect(reply.locator(".q-said.q-supported").first).to_be_in_viewport()
