"""Questions about documents as wholes."""

import pytest

from answering.routes import Route, route_of
from quoth import Filters
from tests.support.files import write, write_pdf
from tests.support.tables import stock

OLD = """# Parking

Staff may park in the north lot. A permit costs 40 euros a year. Visitors sign in at the gate.

Bicycles go in the shed behind the canteen.
"""
NEW = """# Parking

Visitors sign in at the gate. Staff may park in the north lot. A permit costs 55 euros a year.

Electric cars can charge on level two.
"""


def chapters(count):
    return "\n\n".join(
        f"# Chapter {number}\n\n" + f"In year {1900 + number} the town built harbour wall number {number}. " * 18
        for number in range(count)
    )


def test_questions_take_their_routes(examples):
    expected = {
        "which documents have I given you?": Route.INVENTORY,
        "How many pages does the installation manual have?": Route.SIZE,
        "What files mention Modbus?": Route.MENTIONS,
        "Could you summarise the warranty terms?": Route.SUMMARY,
        "What changed between the 2020 and 2024 price lists?": Route.CHANGES,
        "What was the total spend on freight in May?": Route.TABLE,
        "Which documents do I need to return a unit?": Route.PASSAGES,
        "How long is the warranty?": Route.PASSAGES,
        "How do I change the IP address?": Route.PASSAGES,
    }
    assert {question: route_of(examples.scope(), question) for question in expected} == expected


def test_the_catalog_says_what_there_is_and_how_large(quoth, docs):
    write_pdf(docs / "hose.pdf", "The hose is green.", "The hose is 3 m long.", "")
    quoth.ingest(write(docs, {"stock.csv": stock(), "pump.txt": "The pump is blue."}))
    names = "- docs/hose.pdf\n- docs/pump.txt\n- docs/stock.csv"
    assert quoth.ask("What do you have?").text == f"I have 3 documents (1 PDF, 1 TXT, 1 CSV).\n{names}"
    assert "hose" not in quoth.ask("What do you have?", Filters(sources=["pump.txt"])).text
    assert "has 3 pages" in quoth.ask("How many pages has hose.pdf?").text
    assert "300 rows and 3 columns" in quoth.ask("How many rows are in the stock sheet?").text


def test_every_document_that_mentions_something_is_named(quoth, docs):
    files = {f"note-{number:02}.txt": f"Note {number} is about the fire drill." for number in range(40)}
    quoth.ingest(write(docs, files | {"tools.txt": "The drill is kept away from the fire."}))
    answer = quoth.ask("Which documents mention the fire drill?")
    assert answer.text.startswith("40 of the 41 documents have the words “fire drill”")
    assert all(name in answer.text for name in files)
    assert "None of the 41" in quoth.ask("Which documents mention asbestos?").text


@pytest.mark.parametrize(
    "question",
    [
        "What changed between the 2019 and 2024 parking rules?",
        "what's new in parking",
        "Compare parking-2024.md and parking-2019.md",
    ],
)
def test_two_versions_are_aligned_and_both_are_cited(quoth, docs, question):
    quoth.ingest(write(docs, {"parking-2019.md": OLD, "parking-2024.md": NEW, "lunch.txt": "Lunch is at noon."}))
    answer = quoth.ask(question)
    assert [sentence.text for sentence in answer.sentences] == [
        "From docs/parking-2019.md to docs/parking-2024.md: 1 sentence altered, 1 added and 1 removed.",
        "Altered:",
        "A permit costs 40 euros a year.",
        "A permit costs 55 euros a year.",
        "Added:",
        "Electric cars can charge on level two.",
        "Removed:",
        "Bicycles go in the shed behind the canteen.",
    ]
    assert {citation.name for citation in answer.cited} == {"parking-2019.md", "parking-2024.md"}


def test_a_summary_finds_its_document_by_title_or_date(quoth, docs):
    minutes = {f"minutes/2024-0{at}-05.md": f"The board met and bought {at} boats for the club." for at in (3, 4)}
    quoth.ingest(write(docs, minutes | {"a17.md": OLD}))
    assert quoth.ask("Summarise the parking page").cited[0].name == "a17.md"
    assert quoth.ask("Summarise the minutes from 5 March 2024").cited[0].name == "2024-03-05.md"


def test_the_built_in_model_says_how_much_of_a_long_file_it_read(scripted, quoth, docs):
    quoth.ingest(write(docs, {"town.md": chapters(14)}))
    scripted.reply = "In year 1900 the town built harbour wall number 0. The town has 9,000 boats."
    *growing, answer = quoth.stream("Summarise town.md")
    assert "Reading docs/town.md" in [each.doing for each in growing]
    assert "9,000" not in answer.text
    assert "sentences, from across docs/town.md" in answer.notices[0]


def test_a_summary_reads_the_whole_file(quoth, docs):
    quoth.ingest(write(docs, {"town.md": chapters(14), "other.txt": "Lunch is served at noon in the hall."}))
    for answer in (quoth.ask("Summarise town.md"), quoth.ask("Summarize this file", Filters(sources=["town.md"]))):
        assert "1900" in answer.sentences[0].text
        assert int(answer.sentences[-1].text.split()[2]) >= 1912
    assert "Name the file" in quoth.ask("Summarise this file").notices[0]


def test_an_llm_summarises_a_long_file_part_by_part(llm, quoth, docs):
    quoth.ingest(write(docs, {"town.md": chapters(14)}))
    llm.say(lambda body: body["messages"][1]["content"].split("\n")[3].partition(". ")[0] + " [1].")
    answer = quoth.ask("Summarise this document")
    prompts = "".join(llm.prompt(number) for number in range(len(llm.requests)))
    assert all(f"In year {1900 + number}" in prompts for number in range(14))
    assert [sentence.verdict for sentence in answer.sentences] == ["supported"] * len(llm.requests)
    assert len(llm.requests) > 1
