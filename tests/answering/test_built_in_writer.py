import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from functools import partial

import pytest
from starlette.testclient import TestClient

from app.serve import assemble
from app.server.shared import serve_from
from app.web.transcript import as_markdown
from quoth import Turn, Writer
from quoth.conversations import Conversations
from tests.support.commands import run, run_json
from tests.support.files import found, write
from tests.support.stores import add, wait_until

QUESTION = "How long is the warranty on the X500?"
FACT = "The X300 and X500 are covered for two years from the invoice date."
TRUE = "The X500 is covered for two years."


def test_its_sentence_comes_first_and_the_sources_words_after_it(scripted, examples):
    scripted.reply = TRUE
    answer = examples.ask(QUESTION)
    assert answer.text.startswith(f"{TRUE} [1]\n\n{FACT}")
    assert [sentence.verdict for sentence in answer.sentences[:2]] == ["supported", "quoted"]
    assert (answer.to_json()["writer"], answer.model) == ("built-in", examples.settings.models.writer)
    assert "Written by the built-in model" in as_markdown("", [answer])


@pytest.mark.parametrize("false", ["The X500 is covered for 9 years.", "The X500 is covered for as long as you like."])
def test_a_sentence_that_is_not_supported_is_left_out_and_the_quote_stands_alone(scripted, examples, false):
    scripted.reply = false
    scripted.logit = lambda prompt: -1 if "as long as you like" in prompt else 8
    answer = examples.ask(QUESTION)
    assert answer.text.startswith(FACT)
    assert {sentence.verdict for sentence in answer.sentences} == {"quoted"}


def test_steps_are_copied_by_code_and_not_as_the_model_retypes_them(scripted, examples):
    scripted.reply = "To reset the X500, do this:\n1. Hit it with a hammer."
    text = examples.ask("How do I factory reset an X500?").text
    assert "hammer" not in text
    assert "1. Save a backup" in text


def test_the_best_passage_is_shown_before_the_model_has_written_and_no_unchecked_sentence_is(scripted, examples):
    scripted.reply = "The X500 is covered for 9 years."
    scripted.may_write.clear()
    growing = examples.stream(QUESTION)
    assert FACT in next(growing).closest[0].text
    scripted.may_write.set()
    assert not any("9 years" in answer.text for answer in growing)


def test_a_no_is_followed_by_one_search_in_other_words_and_then_by_a_decline(scripted, examples):
    scripted.reply, scripted.logit = "What is the guarantee period?", lambda prompt: -8
    answer = examples.ask(QUESTION)
    assert (answer.text, answer.queries) == ("I could not find an answer.", [QUESTION, scripted.reply])
    assert answer.to_json()["closest"][0]["quote"] == answer.hits[0].passage.text


def test_the_second_search_stays_within_a_named_file(scripted, examples):
    scripted.reply, scripted.logit = "How long is the warranty?", lambda prompt: -8
    answer = examples.ask("How long is the warranty, according to returns.md?")
    assert {hit.passage.source for hit in answer.hits} == {"examples/policies/returns.md"}


def test_the_second_search_finds_a_document_in_another_language(scripted, quoth, docs):
    files = {f"{number}.txt": f"Parcel {number} arrives by post, and is weighed at the gate." for number in range(12)}
    files["fr.txt"] = "Le code de vérification arrive par courrier sous trois à cinq jours ouvrables."
    quoth.ingest(write(docs, files))
    scripted.reply = lambda prompt: "Quand le code arrive-t-il par courrier ?" if "in French" in prompt else ""
    scripted.logit = lambda prompt: 8 if "cinq jours" in prompt else -8
    assert "cinq jours" in quoth.ask("When does a parcel with my letter arrive by post?").text


def test_a_stop_frees_the_model_for_the_next_question(scripted, examples):
    scripted.may_write.clear()
    stop = threading.Event()
    for _ in examples.stream(QUESTION, stop=stop):
        if scripted.prompts:
            stop.set()
    with examples.home.models.built_in().turn() as model:
        assert model is scripted


def test_a_stopped_draft_is_kept_as_unverified(scripted, quoth, docs):
    quoth.ingest(write(docs, {"a.txt": "The pump is blue."}))
    conversations, stop = Conversations(quoth), threading.Event()
    scripted.reply = lambda prompt: (piece for piece in ("It is pink. ", "") if piece or stop.wait())
    chat = conversations.begin("Pump")
    for answer in conversations.ask(chat, "What colour is the pump?", stop=stop):
        if answer.draft:
            stop.set()
    [stored] = conversations.exchanges(chat).values()
    assert (stored.text, stored.sentences[0].verdict, stored.complete) == ("It is pink.", "unverified", False)


@pytest.mark.parametrize("message", ["Hi!", "thanks, that worked", "Thank you so much", "ok thanks, bye", "Danke!"])
def test_small_talk_gets_a_plain_reply_and_no_search(scripted, examples, message):
    answer = examples.ask(message, history=[Turn(QUESTION)])
    assert (bool(answer.text), answer.declined, answer.hits, scripted.prompts) == (True, False, [], [])


@pytest.mark.parametrize("message", ["hi, how do I reset it?", "thanks, and the price?", "help", "good morning LED"])
def test_a_question_is_not_taken_for_small_talk(examples, message):
    assert examples.ask(message).hits


def test_without_a_network_quoth_quotes_and_says_why(examples, monkeypatch):
    monkeypatch.delenv("QUOTH_ANSWER__WRITER")
    monkeypatch.setenv("QUOTH_MODELS__WRITER", "nobody/never-fetched")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    answer = run_json("ask", QUESTION)
    assert (answer["writer"], answer["answer"][: len(FACT)]) == (Writer.QUOTE, FACT)
    assert "nobody/never-fetched cannot be downloaded" in answer["notices"][0]
    assert run("ask", QUESTION, "--quote").stderr == "Quoted from your documents.\n"


def test_embedding_waits_for_a_question(scripted, open_quoth):
    quoth = open_quoth()
    add(quoth, a="The pump is blue.")
    scripted.may_write.clear()
    with ThreadPoolExecutor() as threads:
        asking = threads.submit(quoth.ask, "What colour is the pump?")
        wait_until(lambda: scripted.prompts)
        adding = threads.submit(add, open_quoth(), b="The valve is red.")
        wait_until(lambda: found(quoth, "valve"))
        assert not wait([adding], timeout=1).done
        scripted.may_write.set()
        asking.result(), adding.result()
    assert quoth.status()[0].dense_pending == 0


def test_the_api_refuses_a_question_that_would_wait_long(scripted, open_quoth, home):
    quoth = open_quoth(server={"max_questions": 1})
    add(quoth, a="The pump is blue.")
    served = serve_from(quoth, home / "quoth.toml")
    site = TestClient(assemble(served, None, exposed=False), base_url="http://localhost")
    ask = partial(site.post, "/api/ask", json={"question": "What colour is the pump?"})
    scripted.may_write.clear()
    with closing(served.indexer), ThreadPoolExecutor() as threads:
        first = threads.submit(ask)
        wait_until(lambda: scripted.prompts)
        refused = ask()
        assert (refused.status_code, refused.headers["retry-after"]) == (429, "10")
        assert site.post("/api/search", json={"query": "pump"}).status_code == 200
        scripted.may_write.set()
        assert [first.result().status_code, ask().status_code] == [200, 200]
