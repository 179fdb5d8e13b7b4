"""How the chat behaves, on a desktop and on a phone."""

import re

import pytest
from playwright.sync_api import expect

from quoth.conversations import Conversations
from tests.support.commands import serving
from tests.support.files import write, write_pdf
from tests.support.llm_server import Reply
from tests.web.steps import ask, button, download, go, narrow, press, send, settle, show_sidebar

LONG = "minutes-of-the-meeting-of-the-committee-for-buildings-and-grounds-{}.txt"
FILES = {
    "pump.md": "# Pump\n\nThe pump is blue. The pump weighs 12 kg.\n\n"
    "## How do I start the pump safely?\n\nTurn the key.",
    "parts.md": "# Parts\n\n| Part | Maker | Note |\n|---|---|---|\n"
    "| Seal | Ulstein | Keep it *dry* |\n| Hose | Meyer | No |",
    LONG.format("spring"): "The gate was painted red.",
    LONG.format("autumn"): "The gate was painted green.",
}
MARKDOWN = """## Pump
The pump is **blue** [1].

- The pump weighs `12 kg` [1].

| Thing | Colour |
|---|---|
| Pump | blue [1] |

```sh
pump --start | tee "a b"
```"""


@pytest.fixture
def pump(quoth, docs):
    write_pdf(docs / "hose.pdf", "The garden hose is green.")
    quoth.ingest(write(docs, FILES))
    return quoth


def scrolled(tab):
    return tab.locator(".st-key-page-chat").evaluate("page => page.closest('.stMain').scrollTop")


def test_it_follows_the_answer_says_what_it_does_and_loses_no_question(llm, pump, open_screen):
    conversations = Conversations(pump)
    chat = conversations.begin("Pump")
    llm.say("The pump is blue [1].")
    for _ in range(4):
        list(conversations.ask(chat, "What colour is the pump?"))
    conversations.pose(chat, "What does the pump weigh?")  # as a restart leaves it
    with serving() as address:
        tab = open_screen(f"{address}/?chat={chat}")
        expect(tab.get_by_text("Quoth was interrupted")).to_be_in_viewport()
        expect(tab.locator(".q-question").first).not_to_be_in_viewport()

        llm.say(lambda body: Reply(stall=600) if "<document" in str(body) or "[1]" in str(body) else "")
        press(tab, "Ask again")
        expect(tab.get_by_text(re.compile(r"Waiting for scripted… [2-9] s"))).to_be_in_viewport()
        expect(button(tab, "Stop")).to_be_in_viewport()
        llm.say(lambda body: Reply("Here is what I found: the pump", stall=600) if "[1]" in str(body) else "")
        send(tab, "What colour is the pump today?")
        expect(tab.get_by_text("Waiting for the answer before it")).to_be_visible()
        press(tab, "Stop")
        expect(tab.locator(".q-draft")).to_contain_text("what I found: the pump")
        expect(tab.locator(".q-draft")).to_be_in_viewport()

        tab.locator(".st-key-page-chat").evaluate("page => page.closest('.stMain').scrollTo(0, 0)")
        press(tab, "Stop")
        expect(tab.locator(".q-reply").last).to_contain_text("what I found: the pump")
        expect(tab.get_by_text("You stopped this answer")).to_have_count(2)
        settle(tab)
        assert scrolled(tab) == 0


def test_markdown_is_drawn_copied_and_exported(llm, pump, open_screen):
    llm.say(MARKDOWN)
    with serving() as address:
        tab = open_screen(address, permissions=["clipboard-read", "clipboard-write"])
        reply = ask(tab, "What colour is the pump?")
        expect(reply.locator(".q-answer h4").first).to_have_text("Pump")
        expect(reply.locator(".q-said strong")).to_have_text("blue")
        expect(reply.locator("li code")).to_have_text("12 kg")
        expect(reply.locator("td[data-name=Colour] .q-said")).to_have_text("blue")
        expect(reply.locator("tr .q-sign")).to_have_count(1)
        assert not re.search(r"##|\*\*|---|```", reply.inner_text())
        expect(reply.locator(".q-card", has_text="pump.md")).to_have_count(1)
        reply.get_by_role("button", name="Copy").click()
        assert tab.evaluate("navigator.clipboard.readText()") == 'pump --start | tee "a b"'
        exported = download(tab, "Export", "What-colour-is-the-pump.md").decode()
        assert '```\npump --start | tee "a b"\n```' in exported
        assert "| Thing | Colour |  |\n| --- | --- | --- |\n| Pump | blue | [" in exported


def test_suggestions_rows_filters_and_sources(pump, docs, open_screen):
    with serving() as address:
        tab = open_screen(address)
        expect(tab.locator(".q-suggestion")).to_have_count(3)
        for question in tab.locator(".q-suggestion").all_inner_texts():
            assert not pump.ask(question).declined
        tab.get_by_role("button", name="How do I start the pump safely?").click()
        expect(tab.locator(".q-reply")).to_contain_text("Turn the key.")

        reply = ask(tab, "Which maker makes the seal?")
        expect(reply.locator("td[data-name=Maker]").first).to_have_text("Ulstein")
        assert tab.locator(".stMain").evaluate("page => page.scrollWidth <= page.clientWidth")

        mark = ask(tab, "What colour is the garden hose?").get_by_role("button", name="Source 1")
        mark.press("Enter")
        expect(tab.locator("mark.q-words").first).to_be_in_viewport()
        assert tab.get_by_alt_text("Page 1").bounding_box()["width"] > 500
        tab.keyboard.press("Escape")
        expect(tab.locator(".q-source")).to_have_count(0)
        expect(mark).to_be_focused()
        settle(tab)
        mark.click()
        expect(button(tab, "Close")).to_be_focused()
        tab.go_back()
        expect(tab.locator(".q-source")).to_have_count(0)
        expect(tab.locator(".q-reply")).to_have_count(3)
        if tab.viewport_size["width"] < 500:
            assert (
                min(
                    min(button(tab, name).bounding_box()[side] for side in ("width", "height"))
                    for name in ("Delete", "Right")
                )
                >= 44
            )

        autumn = f"docs/{LONG.format('autumn')}"
        narrow(tab, autumn)
        tab.reload()
        expect(ask(tab, "What colour was the gate painted?")).to_contain_text("green")
        expect(tab.locator(".q-question").last).to_contain_text(f"Only in {autumn}")
        go(tab, "Why this answer")
        expect(tab.get_by_role("textbox", name="Question")).to_have_value(re.compile("gate"))
        expect(tab.locator("[data-stage=keyword] .q-hit")).to_have_count(1)
        tab.get_by_text("Only in the files").click()
        expect(tab.locator("[data-stage=keyword] .q-hit", has_text="spring")).to_have_count(1)

        show_sidebar(tab)
        press(tab, "New chat")
        expect(button(tab, "All files")).to_be_visible()
        pump.remove(autumn)
        show_sidebar(tab)
        tab.locator(".q-chat").click()
        expect(tab.get_by_text("which the collection no longer has")).to_be_visible()
        expect(ask(tab, "What colour was the gate painted?")).to_contain_text("No document passes the filters.")


def test_a_long_chat_shows_its_earlier_turns_on_request(quoth, docs, open_tab):
    quoth.ingest(write(docs, {"pump.txt": "The pump is blue."}))
    chat = Conversations(quoth).begin("Pumps")
    for number in range(31):
        Conversations(quoth).pose(chat, f"Question {number}?")
    with serving() as address:
        tab = open_tab(f"{address}/?chat={chat}")
        expect(tab.locator(".q-question")).to_have_count(16)
        tab.get_by_role("button", name="Show the 15 earlier questions").click()
        expect(tab.locator(".q-question")).to_have_count(31)
