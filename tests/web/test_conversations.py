import csv
import io
import json
import sqlite3
import threading
from contextlib import closing
from itertools import pairwise

import pytest
from markdown_it import MarkdownIt

from answering.answer import Answer, Sentence
from app.web.transcript import as_markdown
from eval.datasets.questions import Label, read_questions
from quoth.conversations import Conversations
from quoth.feedback import Feedback
from quoth.originals import State, find_original
from tests.support.files import PROJECT, write
from tests.support.llm_server import Reply
from tests.support.tables import ORDERS


@pytest.fixture
def pump(quoth, docs):
    quoth.ingest(write(docs, {"a.txt": "The pump is blue.", "a[1].txt": "The spare pump is green."}))
    return quoth


def ask(quoth, question, **options):
    conversations = Conversations(quoth)
    chat = conversations.begin(question)
    list(conversations.ask(chat, question, **options))
    [(exchange_id, exchange)] = conversations.exchanges(chat).items()
    return chat, exchange_id, exchange


def test_a_stored_conversation_and_its_feedback_are_read(open_quoth, home):
    home.mkdir()
    with closing(sqlite3.connect(home / "catalog.db")) as connection:
        connection.executescript((PROJECT / "tests/core/catalogs/3.sql").read_text())
    conversations = Conversations(quoth := open_quoth())
    [exchange] = conversations.exchanges(conversations.every()[0].id).values()
    assert (exchange.text, exchange.cited[0].describe()) == ("The pump is blue. [1]", "docs/pump.md, line 3")
    assert Feedback(quoth).every()[0].answers == ["The pump is blue."]


def test_a_quote_outlives_its_file(pump, docs):
    chat, exchange_id, exchange = ask(pump, "What colour is the spare pump?", files=["docs/a[1].txt"])
    [citation] = exchange.citations
    states = [find_original(pump, citation).state]
    for change in (
        lambda: write(docs, {"a[1].txt": "Sold."}),
        (docs / "a[1].txt").unlink,
        lambda: pump.ingest(docs),
    ):
        change()
        states.append(find_original(pump, citation).state)
    assert states == [State.SAME, State.CHANGED, State.MISSING, State.REMOVED]
    assert Conversations(pump).exchanges(chat)[exchange_id].cited[0].text == "The spare pump is green."


@pytest.mark.parametrize("keep_feedback", [False, True])
def test_deleting_leaves_no_text_but_what_is_kept(pump, home, keep_feedback):
    chat, exchange_id, _ = ask(pump, "What colour is the pump, Zebedee?")
    Feedback(pump).approve(exchange_id)
    Conversations(pump).delete(chat, keep_feedback=keep_feedback)
    assert any(b"Zebedee" in path.read_bytes() for path in home.glob("catalog.db*")) == keep_feedback
    pump.remove_collection()
    assert not any(b"Zebedee" in path.read_bytes() for path in home.glob("catalog.db*"))


def test_a_stopped_answer_keeps_the_text_so_far(llm, pump):
    llm.say(Reply("The pump is blue [1]. The spare pump", stall=600))
    conversations, stop = Conversations(pump), threading.Event()
    chat = conversations.begin("Pump")
    for snapshot in conversations.ask(chat, "What colour is the pump?", ["docs/a.txt"], stop):
        if snapshot.draft.endswith("spare pump"):
            threading.Timer(0.2, stop.set).start()  # while the server is silent
    [exchange] = conversations.exchanges(chat).values()
    assert (exchange.text, exchange.sentences[-1].verdict) == ("The pump is blue. [1] The spare pump", "unverified")
    assert exchange.problem == "You stopped this answer before its end."


def test_feedback_is_a_test_set_in_both_formats(pump, tmp_path):
    feedback, ids = Feedback(pump), {}
    for question in ("What colour is the pump?", "Who won the World Cup?", "=1+1 pump", "Is it loud?"):
        ids[question] = ask(pump, question, files=["docs/a.txt"])[1]
    feedback.reject(ids["What colour is the pump?"])
    assert json.loads(feedback.as_json_lines())["wrong_answer"] == "The pump is blue."
    feedback.approve(ids["What colour is the pump?"])  # the later rating stands
    feedback.approve(ids["Who won the World Cup?"])
    feedback.reject(ids["=1+1 pump"], "docs/a.txt", answer="@SUM(A1)")
    feedback.reject(ids["Is it loud?"])
    write(tmp_path, {"set.jsonl": feedback.as_json_lines(), "set.csv": feedback.as_csv()})
    for name, answerable in {"set.jsonl": [True, False, True, None], "set.csv": [True, False, True]}.items():
        questions, problems = read_questions(tmp_path / name)
        assert ([question.answerable for question in questions], problems) == (answerable, [])
        assert questions[0].labels == (Label("docs/a.txt", None, "The pump is blue."),)
        assert questions[0].files == ("docs/a.txt",)
    assert list(csv.reader(io.StringIO(feedback.as_csv())))[-1][:2] == ["'=1+1 pump", "'@SUM(A1)"]


def test_an_export_has_the_computed_rows_as_a_table_and_the_query_as_code(llm, quoth, docs):
    quoth.ingest(write(docs, {"orders.csv": ORDERS}))
    llm.say(query := "SELECT region, COUNT(*) * 2 AS twice -- *\nFROM orders GROUP BY 1 ORDER BY 1")
    chats, question = Conversations(quoth), "How many orders are there in each region, times two?"
    list(chats.ask(chat := chats.begin(question), question))
    tokens = MarkdownIt().enable("table").parse(as_markdown("Orders", chats.exchanges(chat).values()))
    cells = [after.content for token, after in pairwise(tokens) if token.type in ("th_open", "td_open")]
    assert list(filter(None, cells)) == ["region", "twice", "North", "6", "South", "6"]
    assert [token.content for token in tokens if token.type == "fence"] == [f"{query}\n"]


def test_an_export_shows_text_as_written():
    text = "1. $12 and $30 <b>a</b> ![b](http://127.0.0.1/b) `c` &amp; \\*"
    exported = as_markdown(text, [Answer(question=text, sentences=[Sentence(text=text)])])
    inline = [token.children for token in MarkdownIt().parse(exported) if token.children]
    assert [[(child.type, child.content) for child in children] for children in inline] == [[("text", text)]] * 3
