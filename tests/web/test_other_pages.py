"""Settings, uploads, ratings and the Quality page, on a desktop and on a phone."""

from playwright.sync_api import expect

from quoth.conversations import Conversations
from quoth.feedback import Feedback
from tests.support.commands import serving
from tests.support.files import write, write_pdf
from tests.support.llm_server import ScriptedServer
from tests.support.site import Site
from tests.web.steps import ask, go, press, settle, show_sidebar, upload


def test_settings_name_their_own_fields_and_a_name_finds_its_collection(quoth, docs, home, open_screen):
    quoth.collection("manuals").ingest(write(docs, {"pump.txt": "The pump is blue."}))
    with ScriptedServer() as llm, serving() as address:
        tab = open_screen(f"{address}/settings?collection=other")
        tab.get_by_role("textbox", name="Model", exact=True).fill("m")
        for typed, action, said in [
            ("http://127.0.0.1:port/v1", "Save", "a port must be a number"),
            ("", "Test", "Set the Address"),
            ("http://[::1/v1", "Test", "it needs a host"),
            (llm.url, "Test", "said nothing. Check the Model"),
        ]:
            llm.say("")
            tab.get_by_role("textbox", name="Address").fill(typed)
            press(tab, action)
            expect(tab.get_by_role("alert")).to_contain_text(said)
            settle(tab)
        assert not (home / "quoth.toml").exists()

        go(tab, "Documents")
        tab.route("**/upload_file/**", lambda route: None)  # which holds the upload up
        upload(tab, {"valve.txt": b"The valve is red."})
        expect(tab.get_by_test_id("stFileChip")).to_be_visible()
        asked = []
        tab.once("dialog", lambda dialog: (asked.append(dialog.message), dialog.dismiss()))
        show_sidebar(tab)
        tab.get_by_role("link", name="Quality").click()
        assert "still being sent" in asked[0]
        expect(tab.get_by_test_id("stFileChip")).to_be_attached()

        tab.get_by_role("combobox", name="Collection").fill("Manuals")
        tab.get_by_role("option", name="Add: Manuals").click()
        expect(tab.get_by_text("1 document in “manuals”")).to_be_attached()


def test_quality_counts_wrong_answers_and_keeps_corrections(quoth, docs, open_screen):
    write_pdf(docs / "pump.pdf", "The pump is blue.", "The valve is red.")
    quoth.ingest(docs)
    quoth.save_tuned("answer", {"decline_below": 0.05})
    conversations = Conversations(quoth)
    chat = conversations.begin("Valve")
    list(conversations.ask(chat, "What colour is the valve?"))
    Feedback(quoth).approve(*conversations.exchanges(chat))
    with serving() as address:
        tab = open_screen(address)
        ask(tab, "What colour is the pump?")
        press(tab, "Wrong")
        tab.get_by_label("The right answer").fill("It was painted yellow in 2020.")
        tab.get_by_role("combobox", name="The file that holds").click()
        tab.get_by_role("option", name="docs/pump.pdf").click()
        for page in ("9", "1"):
            tab.get_by_label("Its page").fill(page)
            press(tab, "Save")
            expect(tab.get_by_text("has no text on page 9")).to_have_count(int(page == "9"))
        expect(tab.get_by_role("dialog")).to_have_count(0)

        other = open_screen(address)
        ask(other, "What colour is the pump?")
        press(other, "Right")
        expect(other.get_by_role("dialog")).to_contain_text("painted yellow")
        press(other, "Keep it")

        go(tab, "Quality")
        press(tab, "Evaluate")
        expect(tab.get_by_text("Of 2 questions: 1 right, 1 wrong, 0 declined, 0 rightly declined.")).to_be_visible()
        expect(tab.locator("td[data-name=Answer]")).to_have_text("The pump is blue.")
        tab.get_by_text("Test set: 2 questions").click()
        tab.get_by_role("button", name="Edit").first.click()
        expect(tab.get_by_label("The right answer")).to_have_value("It was painted yellow in 2020.")
        tab.get_by_label("The right answer").fill("Yellow.")
        press(tab, "Save")
        expect(tab.get_by_role("dialog")).to_have_count(0)
        assert (Feedback(quoth).every()[-1].answers, Feedback(quoth).every()[-1].place) == (
            ["Yellow."],
            ("docs/pump.pdf", 1),
        )
        expect(tab.get_by_text("answer.decline_below = 0.05")).to_be_visible()
        press(tab, "Go back to the defaults")
        expect(tab.get_by_text("Tuned for this collection")).to_have_count(0)

        quoth.remove_collection()
        quoth.ingest(docs)
        tab.reload()
        expect(tab.get_by_text("The test set is empty")).to_be_visible()
        settle(tab)
        expect(tab.get_by_role("heading", name="Results")).to_have_count(0)


def test_a_site_is_listed_with_its_last_sync_and_cited_with_a_link(quoth, open_screen):
    with Site() as site:
        site.pages = {"/pump": "<p>The pump is blue.</p>", "/sitemap.xml": site.sitemap("/pump")}
        with serving(f"{site.url}/sitemap.xml", f"{site.url}/old-sitemap.xml") as address:
            tab = open_screen(address)
            link = ask(tab, "What colour is the pump?").get_by_role("link", name="Open the page")
            expect(link).to_have_attribute("href", f"{site.url}/pump")
            go(tab, "Documents")
            failed, synced = (tab.locator(".q-sources tbody tr").nth(at) for at in range(2))
            expect(failed).to_contain_text("answered 404")
            expect(failed).to_contain_text("Never")
            expect(synced).to_contain_text("In sync")
