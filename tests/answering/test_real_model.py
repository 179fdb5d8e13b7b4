"""The one test that fetches and runs the real built-in model."""

from quoth import Writer
from tests.support.cases import CASES, assert_case_holds, converse
from tests.support.files import EXAMPLES, write
from tests.support.tables import ORDERS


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
    assert {citation.name for citation in fix.cited} == {"temperature-readings.md"}
    assert "Never use solvents or sprays" in quoth.ask("Can I clean it with a spray?").text
    assert quoth.ask("How much does the X700 weigh?").declined

    for name in CASES:
        assert_case_holds(quoth, name)

    orders = quoth.collection("orders")
    orders.ingest(write(docs, {"orders.csv": ORDERS}))
    assert "is Acme: 7." in orders.ask("What is the total quantity that Acme ordered?").text
    assert "dated 2023: 3." in orders.ask("how many orders were placed in 2023").text
    assert orders.ask("What is the average delivery time?").declined
