import pytest
from sqlalchemy import event

from quoth import Turn
from tests.support.cases import converse
from tests.support.files import write
from tests.support.llm_server import Reply
from tests.support.stores import add


@pytest.mark.parametrize(
    ("questions", "file"),
    [
        (["What does E401 mean?", "How do I fix it?"], "x500-e401.md"),
        (["What does E401 mean?", "thanks!", "How do I fix it?"], "x500-e401.md"),
        (["How long is the warranty on the X300?", "What about the X700?"], "warranty.md"),
        (
            ["What does E104 mean?", "My temperature reading jumps around", "and how do I fix it?"],
            "temperature-readings.md",
        ),
    ],
)
def test_a_follow_up_takes_its_subject_from_the_turn_that_it_refers_to(examples, questions, file):
    assert converse(examples, *questions)[-1].hits[0].passage.source.endswith(file)


def test_a_change_of_topic_is_not_dragged_back(examples):
    questions = ["What does E401 mean?", "How long is the warranty?", "Who runs the IT helpdesk?", "TB-08"]
    questions += ["Who won the World Cup?", questions[0]]
    answers = converse(examples, *questions)
    assert [answer.queries[0] for answer in answers] == questions
    assert answers[-1].citations == answers[0].citations


@pytest.mark.parametrize(
    ("reply", "searched"),
    [
        ("<think>They mean E105?</think>\nQuestion: How do I fix error E401?", "How do I fix error E401?"),
        ("You should wait for 15 minutes [1].", "How do I fix it? (X500 error E401"),
        (Reply("no", status=400), "How do I fix it? (X500 error E401"),
    ],
)
def test_an_llm_rewrites_and_the_search_stands_in_where_it_fails(llm, examples, reply, searched):
    llm.say(reply, "Wait [1].")
    assert examples.ask("How do I fix it?", history=[Turn("What does E401 mean?")]).queries[0].startswith(searched)


def test_a_rewriting_that_mixes_two_turns_is_made_again_from_the_latest(llm, examples):
    llm.say("How do I fix E104 temperature readings?", right := "How do I fix the temperature reading?", "Wait [1].")
    history = [Turn("What does E104 mean?"), Turn("My temperature reading jumps around")]
    assert examples.ask("and how do I fix it?", history=history).queries[0] == right
    assert "E104" not in llm.prompt(1)


def test_an_llm_that_finds_no_answer_searches_once_more(llm, quoth, docs):
    towns = ["Ashby", "Brill", "Corfe", "Dent", "Eyam", "Fowey", "Goole"]
    files = {f"{town}.txt": f"The company that makes the {town} kettle has a founder and a factory." for town in towns}
    files["a.txt"] = "The Zephyr kettle is made by the company Halvorsen Works."
    files["b.txt"] = "Halvorsen Works was begun by Ingrid Dahl in 1921."
    quoth.ingest(write(docs, files))
    llm.say("NOT IN THE DOCUMENTS", "Who began Halvorsen Works?", "Ingrid Dahl began Halvorsen Works [1].")
    answer = quoth.ask(question := "Who is the founder of the company that makes the Zephyr kettle?")
    assert (answer.queries, len(llm.requests)) == ([question, "Who began Halvorsen Works?"], 3)
    assert "Zephyr kettle is made by" in llm.prompt()
    assert answer.cited[0].source == "docs/b.txt"


def test_a_question_looks_its_collection_up_once_and_a_streamed_piece_opens_no_transaction(llm, examples, open_quoth):
    def statements(reply):
        llm.say(reply)
        asked.clear()
        *_, answer = quoth.stream("For how long does the warranty cover the X300?")
        assert not answer.declined
        return list(asked)

    quoth, asked = open_quoth(), []
    event.listen(quoth.home.catalog.backend.engine, "before_cursor_execute", lambda *given: asked.append(given[2]))
    sentence = "The X300 and X500 are covered for two years from the invoice date. [1] "
    statements(sentence)
    short, long = statements(sentence), statements(sentence * 5)
    assert short == long
    assert sum("collections.tuned" in each for each in short) == 1


def test_a_question_on_another_model_does_not_stay_with_the_last_one(quoth):
    add(quoth, **{str(n): f"# Pump P{n}\n\nThe warranty on pump P{n} lasts {n - 8} years." for n in (10, 11)})
    answer = quoth.ask("How long is the warranty on pump P11?", history=[Turn("How long is the warranty on pump P10?")])
    assert (answer.queries, answer.text) == ([answer.question], "The warranty on pump P11 lasts 3 years. [1]")
