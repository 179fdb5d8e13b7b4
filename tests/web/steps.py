"""What a visitor does on the pages."""

from pathlib import Path

from playwright.sync_api import expect


def settle(tab):
    expect(tab.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
    expect(tab.get_by_test_id("stException")).to_have_count(0)


def send(tab, question):
    box = tab.get_by_placeholder("Ask a question")
    box.fill(question)
    box.press("Enter")


def ask(tab, question):
    """Returns the answer's element."""
    expect(tab.get_by_placeholder("Ask a question")).to_be_enabled()
    settle(tab)
    before = tab.locator(".q-reply").count()
    send(tab, question)
    expect(tab.locator(".q-reply")).to_have_count(before + 1)
    settle(tab)
    return tab.locator(".q-reply").last


def button(tab, name):
    return tab.get_by_role("button", name=name).filter(has=tab.get_by_text(name, exact=True)).last


def press(tab, name):
    button(tab, name).click()


def show_sidebar(tab):
    """On a phone it is folded away."""
    settle(tab)
    if (unfold := tab.get_by_test_id("stExpandSidebarButton")).is_visible():
        unfold.click()


def narrow(tab, source):
    press(tab, "All files")
    tab.get_by_label("Answer only from").fill(source[-12:])
    expect(tab.locator(".q-choice")).to_have_count(1)
    tab.get_by_role("checkbox", name=source).click()
    expect(tab.get_by_text("Only 1 file")).to_be_visible()
    tab.keyboard.press("Escape")


def go(tab, name):
    show_sidebar(tab)
    tab.get_by_test_id("stSidebar").get_by_role("link", name=name).click()
    expect(tab.locator(".st-key-composer") if name == "Chat" else tab.get_by_role("heading", name=name)).to_be_visible()
    settle(tab)


def upload(tab, files):
    payloads = [{"name": name, "mimeType": "application/octet-stream", "buffer": data} for name, data in files.items()]
    tab.locator("input[type=file]").set_input_files(payloads)


def download(tab, name, saved_as=None):
    settle(tab)
    link = tab.get_by_role("link", name=name).last
    expect(link).to_be_visible()
    with tab.expect_download() as started:
        link.dispatch_event("click")  # a pointer can miss a link in a panel that is still unfolding
    assert saved_as in (None, started.value.suggested_filename)
    return Path(started.value.path()).read_bytes()
