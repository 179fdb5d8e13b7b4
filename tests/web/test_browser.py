"""The pages in a real browser, against a real `quoth serve`."""

import json
import stat
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from quoth.conversations import Conversations
from quoth.feedback import Feedback
from tests.support.commands import serving
from tests.support.files import EXAMPLES, write
from tests.support.llm_server import Reply, ScriptedServer
from tests.web.steps import ask, download, go, narrow, press, send, settle, upload

DATASHEET = (EXAMPLES / "specs" / "x500-datasheet.pdf").read_bytes()


def test_from_a_first_visit_to_an_evaluation(open_tab, home):
    with serving() as address:
        tab = open_tab(address)
        expect(tab.get_by_text("Add your files, ask a question")).to_be_visible()
        expect(tab.get_by_text("Nothing leaves this machine.")).to_be_visible()
        upload(tab, {"x500.pdf": DATASHEET, "broken.pdf": b"no PDF", "hours.txt": b"Support opens at 8."})
        expect(tab.get_by_text("uploads/broken.pdf: It is not a PDF.")).to_be_visible()
        expect(tab.get_by_text("Ask about the 2 documents")).to_be_visible()
        expect(tab.get_by_role("progressbar")).to_have_count(0)

        reply = ask(tab, "How much does the X500 weigh?")
        expect(reply.locator(".q-said.q-quoted").first).to_contain_text("The unit weighs 310 g")
        reply.get_by_role("button", name="Source 1").click()
        expect(tab.get_by_alt_text("Page 2")).to_be_visible()
        expect(tab.locator("mark.q-words").first).to_be_in_viewport()
        assert download(tab, "Download") == DATASHEET
        press(tab, "Close")
        expect(tab.locator(".q-source")).to_have_count(0)
        press(tab, "Right")
        expect(tab.get_by_text("In the test set")).to_be_visible()

        reply = ask(tab, "What is its maximum operating altitude?")
        expect(reply.get_by_text("Searched for:")).to_contain_text("X500")
        expect(reply.locator(".q-answer")).to_contain_text("2000 m")
        press(tab, "Wrong")
        tab.get_by_role("combobox", name="The file that holds").click()
        tab.get_by_role("option", name="uploads/x500.pdf").click()
        tab.get_by_label("The right answer").fill("Two kilometres.")
        press(tab, "Save")
        expect(tab.get_by_role("dialog")).to_have_count(0)

        other = open_tab(address)
        expect(other.get_by_text("Ask about the 2 documents")).to_be_visible()
        expect(ask(other, "Who won the World Cup in 1998?")).to_contain_text("The closest passage:")
        expect(other.locator(".q-question")).to_have_text(["Who won the World Cup in 1998?"])
        tab.reload()
        expect(tab.locator(".q-question")).to_have_text(
            ["How much does the X500 weigh?", "What is its maximum operating altitude?"]
        )
        expect(tab.get_by_text("In the test set")).to_have_count(2)
        press(other, "Delete")
        press(other, "Delete for good")
        expect(other.locator(".q-chat")).to_have_text(["How much does the X500 weigh?"])
        assert not any(b"World Cup" in path.read_bytes() for path in home.glob("catalog.db*"))

        go(tab, "Quality")
        tab.get_by_text("Score the answers too").click()
        press(tab, "Evaluate")
        expect(tab.get_by_text("Right passages come first: 1.00 of 1")).to_be_visible()
        expect(tab.get_by_test_id("stVegaLiteChart")).to_have_count(2)
        tab.get_by_text("Test set: 2 questions").click()
        first, second = map(json.loads, download(tab, "JSON Lines").splitlines())
        assert (first["sources"][0]["page"], second["answers"]) == (2, ["Two kilometres."])

        go(tab, "Chat")
        press(tab, "Rename")
        tab.get_by_role("textbox", name="Name").fill("Data sheet")
        press(tab, "Save")
        expect(tab.locator(".q-chat")).to_have_text(["Data sheet"])
        settle(tab)
        assert download(tab, "Export").startswith(b"# Data sheet\n\n## How much does the X500 weigh?\n\nThe unit")
        bookmark = tab.url.removeprefix(address)

    with serving() as address:
        tab = open_tab(address + bookmark, viewport={"width": 390, "height": 800})
        tab.get_by_role("button", name="Source 1").first.click()
        expect(tab.locator("mark.q-words").first).to_be_in_viewport()


def test_ranking_tuning_narrowing_and_removing(open_tab, quoth):
    quoth.ingest(EXAMPLES)
    conversations, feedback = Conversations(quoth), Feedback(quoth)
    for row in map(json.loads, (EXAMPLES / "questions.jsonl").read_text().splitlines()[:10]):
        chat = conversations.begin(row["question"])
        list(conversations.ask(chat, row["question"]))
        feedback.reject(*conversations.exchanges(chat), f"examples/{row['sources'][0]['source']}")
    with serving() as address:
        tab = open_tab(address)
        narrow(tab, "examples/specs/model-comparison.md")
        reply = ask(tab, "How many relay outputs does the X500 have?")
        expect(reply.locator(".q-card:not(:has-text('model-comparison.md'))")).to_have_count(0)
        reply.locator(".q-card").first.click()
        expect(tab.locator(".q-source table")).to_contain_text("X700")

        press(tab, "New chat")
        expect(tab.locator(".q-reply")).to_have_count(0)
        go(tab, "Why this answer")
        query = "controller keeps restarting E104"
        tab.get_by_role("textbox", name="Question").fill(query)
        tab.keyboard.press("Enter")

        def shows(stage, **options):
            names = [hit.passage.source.rpartition("/")[2] for hit in quoth.search(query, k=6, **options).hits]
            expect(tab.locator(f"[data-stage={stage}] .q-hit b")).to_contain_text(names)
            return names

        keyword, dense = shows("keyword", mode="keyword"), shows("dense", mode="dense")
        assert keyword != dense
        shows("reranked")
        expect(tab.locator("[data-stage=keyword]")).to_contain_text("E104")
        tab.get_by_text("Rerank", exact=True).click()
        expect(tab.locator(".q-stage")).to_have_count(3)
        tab.get_by_role("slider").press("End")
        assert shows("fused", alpha=1, rerank=False) == dense
        expect(tab.locator("[data-stage=fused] em").first).to_be_visible()

        go(tab, "Quality")
        press(tab, "Tune")
        expect(tab.get_by_text("with tuned settings on questions that they were not chosen on")).to_be_visible()
        expect(tab.get_by_test_id("stVegaLiteChart")).to_be_visible()

        go(tab, "Documents")
        tab.get_by_label("Find a document").fill("warranty.md")
        expect(tab.locator(".q-list").last.locator("tbody tr")).to_have_count(1)
        tab.get_by_role("button", name="examples/policies/warranty.md").click()
        expect(tab.locator(".q-passage").first).to_contain_text("Passage 1, lines")
        tab.get_by_role("dialog").get_by_role("button", name="Close").click()
        tab.get_by_role("button", name="Remove", exact=True).click()
        press(tab, "Remove document")
        expect(tab.get_by_text("0 of 29 documents")).to_be_visible()


@pytest.fixture
def bait():
    """A server that no page may ask."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            self.send_error(404)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_an_llm_is_chosen_and_text_stays_text(open_tab, docs, home, bait, monkeypatch):
    monkeypatch.delenv("QUOTH_ANSWER__WRITER")
    monkeypatch.setenv("QUOTH_MODELS__WRITER", str(docs))  # no model, so that none is fetched
    url = f"http://127.0.0.1:{bait.server_port}"
    hostile = f'$12 and $30 <img src="{url}/a"> ![b]({url}/b) [c]({url}/c) :red[d] **e** :smile:'
    name = "$1 and $2 <img src=x> ![b](b) :red[d] **e**.txt"
    write(docs, {name: f"The pump is blue.\n\nThe pump costs {hostile}"})
    question = f"What colour is the pump, and what does the pump cost? {hostile}"

    def is_inert():
        settle(tab)
        assert not tab.locator(f'[src*="{url}"], [href*="{url}"], img[src=x], img[src=b], .katex').count()

    with ScriptedServer() as llm, serving(docs) as address:
        tab = open_tab(address, bypass_csp=True)  # so that escaping alone is put to the test
        go(tab, "Settings")
        for label, value in {"Model": "m :red[d]", "Address": llm.url, "Key": "sk-secret"}.items():
            tab.get_by_role("textbox", name=label, exact=True).fill(value)
        llm.say(Reply(hostile, status=404), "ready")
        press(tab, "Test")
        expect(tab.get_by_role("alert")).to_contain_text(hostile)
        is_inert()
        press(tab, "Test")
        expect(tab.get_by_text("The model works. It said: ready")).to_be_visible()
        press(tab, "Save")
        expect(tab.get_by_text("Saved. Answers are written by m :red[d], through a server")).to_be_visible()
        expect(tab.get_by_role("textbox", name="Key", exact=True)).to_have_value("")
        assert stat.S_IMODE((home / "quoth.toml").stat().st_mode) == 0o600

        go(tab, "Chat")
        llm.say(Reply(f"The pump is blue [1]. The pump costs $99 [1]. It costs {hostile}", stall=5))
        send(tab, question)
        expect(tab.locator(".q-draft")).to_contain_text("$12 and $30 <img")
        tab.reload()  # the answer goes on without its page
        reply = tab.locator(".q-reply")
        expect(reply.locator(".q-said.q-supported").first).to_have_text("The pump is blue.")
        expect(reply.locator(".q-said.q-unsupported").first).to_have_text("The pump costs $99.")
        expect(reply.locator(".q-reason").first).to_contain_text("99")
        expect(reply).to_contain_text(f'$12 and $30 <img src="{url}/a"> ![b]({url}/b)')
        expect(tab.locator(".q-question")).to_have_text(question)
        assert llm.keys[-1] == "Bearer sk-secret"

        reply.get_by_role("button", name="Source 1").first.click()
        expect(tab.locator(".q-source")).to_contain_text(hostile)
        expect(tab.locator(".q-source mark")).to_have_text("The pump is blue.")
        expect(tab.locator(".st-key-source-title")).to_contain_text(name)
        press(tab, "Wrong")
        tab.get_by_role("combobox", name="The file that holds").click()
        tab.get_by_role("option", name=name).click()
        tab.get_by_label("The right answer").fill(hostile)
        is_inert()
        press(tab, "Save")
        expect(tab.get_by_role("dialog")).to_have_count(0)
        write(docs, {name: f"The pump is green now. The pump costs {hostile}"})
        tab.reload()
        reply.get_by_role("button", name="Source 1").first.click()
        expect(tab.get_by_text("This file has changed since it was quoted.")).to_be_visible()
        expect(tab.locator(".q-source mark")).to_have_text("The pump is blue.")
        is_inert()

        go(tab, "Why this answer")
        expect(tab.locator(".q-hit b").first).to_have_text(name)
        is_inert()
        go(tab, "Quality")
        tab.get_by_text("Test set: 1 question").click()
        expect(tab.locator(".q-list td").first).to_have_text(question)
        is_inert()
        go(tab, "Documents")
        tab.get_by_role("button", name=name).click()
        expect(tab.locator(".q-passage")).to_contain_text(hostile)
        is_inert()
    assert bait.asked == []
