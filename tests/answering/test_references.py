"""Questions that name a file, a date, a version, a clause or a phrase."""

import pytest

from core.text.paths import Stamp, stamp_of, stamps_in
from tests.support.cases import CASES, assert_case_holds
from tests.support.files import found, write


@pytest.mark.parametrize("name", CASES)
def test_a_case_holds_without_a_language_model(quoth, name):
    assert_case_holds(quoth, name)


def test_a_model_is_not_shown_the_look_alike_of_an_accented_name(scripted, quoth):
    assert_case_holds(quoth, "accents-lodz")
    assert scripted.prompts
    assert not any("Lodi" in prompt for prompt in scripted.prompts)


def policy(limit):
    return f"# Travel policy\n\nThe hotel limit is {limit} euros a night.\n\n## Trains\n\nTrains are second class."


@pytest.mark.parametrize(
    ("older", "newer", "naming"),
    [
        ("travel-2028.md", "travel-2030.md", "in 2028"),
        ("2028/travel.md", "2030/travel.md", "in 2028"),
        ("travel v2.md", "travel v10.md", "in v2"),
        ("travel.md", "travel_v2.md", "in travel.md"),
        ("travel 2028-01-05.md", "travel 2028-11-02.md", "on 5 January 2028"),
    ],
)
def test_the_newer_version_answers_unless_the_older_is_named(quoth, docs, older, newer, naming):
    quoth.ingest(write(docs, {older: policy(95), newer: policy(135)}))
    answer = quoth.ask("What is the hotel limit?")
    assert ("135" in answer.text, "95" in answer.text) == (True, False)
    assert answer.notices == [f"An older version differs. docs/{older} says: “The hotel limit is 95 euros a night.”"]
    named = quoth.ask(f"What is the hotel limit {naming}?")
    assert ("135" in named.text, "95" in named.text, named.notices) == (False, True, [])
    same = quoth.ask("Which class are trains?")
    assert (same.cited[0].source, same.notices) == (f"docs/{newer}", [])


def test_later_minutes_do_not_replace_earlier_ones(quoth, docs):
    files = {
        "20300304_minutes.md": "The committee chose green for the fence. Ana took the notes.",
        "20300506_minutes.md": "The committee put off the roof repair until spring. Ben took the notes.",
    }
    quoth.ingest(write(docs, files))
    assert "green" in quoth.ask("What colour did the committee choose for the fence?").text
    assert quoth.ask("Who took the notes on March 4?").text.count("Ana") == 1


@pytest.mark.parametrize("name", ["x500.md", "3.14.8.md", "i1040nr.pdf", "order-120155.txt", "server2019b.md"])
def test_a_number_in_a_name_is_no_stamp(name):
    assert stamp_of(name) is None


def test_dates_are_read_as_people_write_them():
    for written in ("15 December 2015", "Dec. 15th, 2015", "2015-12-15", "the 15th of december 2015"):
        assert stamps_in(f"What may we do on {written}?") == [Stamp(2015, 12, 15)]


def test_a_subject_may_stand_only_in_the_name_of_a_folder(quoth, docs):
    files = {
        f"{name}/specs.md": f"It weighs {weight} kg." for name, weight in [("heron", 4), ("otter", 9), ("wren", 2)]
    }
    quoth.ingest(write(docs, files))
    assert quoth.ask("How much does the Otter weigh?").text == "It weighs 9 kg. [1]"


def test_a_phrase_is_found_behind_many_better_matches_of_its_words(quoth, docs):
    files = {f"{number}.txt": f"Control board {number}: the control board." for number in range(30)}
    files["minutes.txt"] = (
        "After a long talk about the roof, the fence and the garden, the fund came under Board control."
    )
    quoth.ingest(write(docs, files))
    for mode in ("keyword", "hybrid"):
        assert found(quoth, "“board control”", mode=mode, candidates=10)[0] == "docs/minutes.txt"
    assert found(quoth, "board control")[0] != "docs/minutes.txt"


def test_struck_out_text_is_neither_quoted_nor_shown_to_a_model(scripted, quoth, docs):
    page = "<p><del>The fee is 240 euros [old]. It is due in May.</del> The fee is 180 euros.</p><p><s>Fee: 9</s></p>"
    quoth.ingest(write(docs, {"fees.html": page}))
    assert quoth.ask("How much is the fee?").text == "The fee is 180 euros. [1]"
    assert scripted.prompts
    assert not any("240" in prompt for prompt in scripted.prompts)
