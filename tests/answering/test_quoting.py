import pytest

from tests.support import tables
from tests.support.files import write

THINGS = "Knives Ladders Drones Pets Bicycles Candles Radios Tents Kites Stoves Axes Ropes Paints Fireworks Skates"


@pytest.mark.parametrize(
    ("question", "source", "words"),
    [
        (
            "How long is the warranty on the X500?",
            "policies/warranty.md",
            "The X300 and X500 are covered for two years",
        ),
        ("What does the X500 weigh?", "specs/x500-datasheet.pdf", "The unit weighs 310 g"),
        ("E140", "errors/x500-e140.md", "X500 error E140: Modbus device not responding\nE140 means that a device"),
        ("F04", "errors/x300-fault-codes.md", "Code | Meaning | Action\nF04 | Sensor circuit open"),
        ("Does the standard X500 support BACnet/IP?", "specs/model-comparison.md", "X500 Pro or X700 if you need"),
        ("Is lightning damage covered by the warranty?", "policies/warranty.md", "The warranty excludes damage from"),
        ("How do I factory reset an X500?", "guides/factory-reset.md", "1. Save a backup"),
    ],
)
def test_the_words_that_answer_are_quoted(examples, question, source, words):
    answer = examples.ask(question)
    assert words in answer.text
    assert answer.cited[0].source == f"examples/{source}"
    for sentence in answer.sentences:
        assert sentence.verdict is None or sentence.text in answer.cited[sentence.citations[0] - 1].text


def test_the_headline_question_is_answered(examples):
    assert not examples.ask("model X500 error E104, why does my controller keep resetting").declined


@pytest.mark.parametrize(
    "question",
    ["Who won the 2018 football World Cup?", "E999", "Why does my X500 show E998?"],
)
def test_what_the_documents_do_not_say_is_declined_with_the_closest_passage(examples, question):
    answer = examples.ask(question)
    assert (answer.declined, answer.citations, answer.closest[0].text) == (True, {}, answer.hits[0].passage.text)


def test_an_item_comes_with_its_lead_in_even_from_another_chunk(open_quoth, docs):
    items = [f"- {thing} of any make, size or colour, whether new or used" for thing in THINGS.split()]
    quoth = open_quoth(ingest={"chunk_tokens": 96}, answer={"decline_below": 0})
    quoth.ingest(write(docs, {"rules.md": "# Visits\n\nNever bring these:\n\n" + "\n".join(items)}))
    text = quoth.ask("Can I bring fireworks?").text
    assert text.startswith("Never bring these:")
    assert items[-2] in text


def test_a_command_comes_with_the_sentence_that_announces_it(quoth, docs):
    quoth.ingest(write(docs, {"a.md": "# Cache\n\nTo empty the cache, run:\n\n```\npumpctl flush --all\n```\n"}))
    assert quoth.ask("How do I empty the cache?").text == "To empty the cache, run:\npumpctl flush --all [1]"


def test_a_long_procedure_is_quoted_whole_across_chunks(open_quoth, docs):
    steps = [f"{number}. Turn screw number {number} of the seal housing a quarter turn." for number in range(1, 61)]
    quoth = open_quoth(ingest={"chunk_tokens": 96})
    quoth.ingest(
        write(docs, {"seal.md": "# Changing the seal\n\n" + "\n".join(steps) + "\n\n# Other\n\n1. No.\n2. No."})
    )
    answer = quoth.ask("How do I change the seal?")
    assert [sentence.text for sentence in answer.sentences] == ["Changing the seal", *steps]
    assert len(answer.citations) > 1


@pytest.fixture
def stock(quoth, docs):
    quoth.ingest(write(docs, {"stock.csv": tables.stock()}))
    return quoth


def test_row_280_comes_with_its_column_names(stock):
    assert stock.search("P-280").hits[0].passage.text.startswith("part | warehouse | quantity\n")
    answer = stock.ask("What is the quantity of part P-280?")
    assert answer.text == "part | warehouse | quantity\nP-280 | Lyon | 840 [1]"
    assert answer.cited[0].place == "row 281"


def test_a_part_of_a_table_is_not_passed_off_as_the_whole(stock, llm, open_quoth):
    llm.say("There are 12 parts in the Oslo warehouse [1].")
    assert open_quoth().ask("How many parts are in the Oslo warehouse?").declined
    llm.say("NONE", "P-280 has 840, and there are 12 parts in all [1].")
    answer = open_quoth().ask("What is the quantity of part P-280?")
    assert "Only some rows" in llm.prompt()
    assert answer.sentences[0].verdict != "supported"


def test_a_tables_own_size_answers_no_question_about_other_rows(quoth, docs):
    files = {
        f"{name}.csv": f"{name} dataset,unit\nlatency,ms\nerrors,count\n" for name in ("daily", "weekly", "yearly")
    }
    limits = "".join(f"Maximum size of queue {number},{number}\n" for number in range(80))
    files["limits.csv"] = f"Resource,Limit\nMaximum number of rows in a dataset,1 billion\n{limits}"
    quoth.ingest(write(docs, files))
    answer = quoth.ask("What is the maximum number of rows in a dataset?")
    assert answer.text == "Resource | Limit\nMaximum number of rows in a dataset | 1 billion [1]"
