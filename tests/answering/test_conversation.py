import pytest

from answering.conversation import rewrite_by_rule
from quoth import Turn
from tests.support.files import write
from tests.support.llm_server import Reply


def converse(quoth, *questions):
    history, answers = [], []
    for question in questions:
        answers.append(quoth.ask(question, history=history))
        history.append(Turn(question, answers[-1].text, answers[-1].queries[0]))
    return answers


def test_a_follow_up_leans_on_the_earlier_turn(examples):
    _, answer = converse(examples, "What does E401 mean?", "How do I fix it?")
    assert "E401" in answer.queries[0]
    assert {quote.passage.source for quote in answer.citations} == {"examples/errors/x500-e401.md"}


def test_what_about_swaps_the_subject(examples):
    _, answer = converse(examples, "How long is the warranty on the X300?", "What about the X700?")
    assert answer.queries[0] == "How long is the warranty on the X700?"


@pytest.mark.parametrize(
    ("follow_up", "searched"),
    [
        ("How many inputs does it have?", "How many inputs does X500 have?"),
        ("What is its maximum power consumption?", "What is X500's maximum power consumption?"),
    ],
)
def test_a_pronoun_stands_for_the_subject_alone(follow_up, searched):
    assert rewrite_by_rule(follow_up, [Turn("How much does the X500 weigh?", "310 g")]) == searched


def test_a_change_of_topic_is_not_dragged_back(examples):
    questions = ["What does E401 mean?", "How long is the warranty?", "When is the help desk open?", "TB-08"]
    answers = converse(examples, *questions, questions[0])
    assert [answer.queries[0] for answer in answers] == [*questions, questions[0]]
    assert answers[-1].citations == answers[0].citations


@pytest.mark.parametrize(
    ("reply", "searched"),
    [
        ("<think>They mean E105?</think>\nQuestion: How do I fix error E401?", "How do I fix error E401?"),
        ("You should wait for 15 minutes [1].", "How do I fix E401?"),
        (Reply("no", status=400), "How do I fix E401?"),
    ],
)
def test_an_llm_rewrites_and_the_rules_stand_in_where_it_fails(llm, examples, reply, searched):
    llm.say(reply, "Wait [1].")
    assert examples.ask("How do I fix it?", history=[Turn("What does E401 mean?")]).queries[0] == searched


@pytest.fixture
def chain(quoth, docs):
    towns = ["Ashby", "Brill", "Corfe", "Dent", "Eyam", "Fowey", "Goole"]
    files = {f"{town}.txt": f"The company that makes the {town} kettle has a founder and a factory." for town in towns}
    files["a.txt"] = "The Zephyr kettle is made by the company Halvorsen Works."
    files["b.txt"] = "Halvorsen Works was founded by Ingrid Dahl in 1921."
    quoth.ingest(write(docs, files))
    return "Who founded the company that makes the Zephyr kettle?"


def test_without_an_llm_a_second_search_follows_the_names_of_the_first(quoth, chain):
    answer = quoth.ask(chain)
    assert "Halvorsen Works" in answer.queries[1]
    assert "Ingrid Dahl" in answer.text


def test_an_llm_may_search_again_but_only_twice(chain, llm, open_quoth):
    llm.say("SEARCH: Halvorsen Works founder", "SEARCH: Ingrid Dahl", "SEARCH: for ever")
    answer = open_quoth().ask(chain)
    assert answer.queries == [chain, "Halvorsen Works founder", "Ingrid Dahl"]
    assert len(llm.requests) == 3
    assert "Ingrid Dahl in 1921" in llm.prompt()
