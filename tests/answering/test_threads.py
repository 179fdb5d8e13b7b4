"""A message's own words outrank those that it quotes. The mail is model-written."""

import pytest

from tests.support.files import write

WROTE = "On 3 March 2031, Marek <marek@example.org> wrote:\n"
OUTLOOK = "-----Original Message-----\nFrom: Marek\nSent: Monday\nTo: Team\nSubject: Stocktake\n"
MOVED = "That no longer works. We have moved it to 21 April."
OLD = "> The stocktake is on 14 April.\n> The gate code is 7391."
CHAT = "".join(
    f"> Shelf {number} was painted green last week, and looks much better for it.\n>\n" for number in range(80)
)
INLINE = (
    f"{WROTE}> Tomas leads the audit.\n\nNo, Priya has taken over from him.\n\n> The van is booked for Friday.\n\nGood."
)
WHEN = "When is the stocktake?"


def mail(body, subject="Re: Stocktake"):
    return f"From: Ilse <ilse@example.org>\nSubject: {subject}\nDate: Wed, 05 Mar 2031 09:00:00 +0000\n\n{body}\n"


@pytest.mark.parametrize(
    ("question", "body", "opening"),
    [
        (WHEN, f"{MOVED}\n\n{WROTE}{OLD}", MOVED),
        (WHEN, f"It is off.\n\n{WROTE}{OLD}", "It is off."),
        (WHEN, f"{MOVED}\n\n{WROTE}{CHAT}{OLD}", MOVED),
        (
            "How much does the new printer cost?",
            f"Hi Marek,\n\nSorry, they have raised it to 420 euros.\n\nBest,\nIlse\n\n{OUTLOOK}\n"
            "Hello all. The new printer costs 380 euros.",
            "Sorry, they have raised it to 420 euros. [1]",
        ),
    ],
    ids=["moved", "off", "long", "outlook"],
)
def test_the_reply_comes_first(quoth, docs, question, body, opening):
    quoth.ingest(write(docs, {"a.eml": mail(body)}))
    assert quoth.ask(question).text.startswith(opening)


def test_own_words_that_answer_need_no_quote(quoth, docs):
    body = f"The hourly rate is 65 euros from now on.\n\n{WROTE}> The hourly rate is 60 euros."
    quoth.ingest(write(docs, {"a.eml": mail(body, "Re: Rates")}))
    assert quoth.ask("What is the hourly rate?").text == "The hourly rate is 65 euros from now on. [1]"


def test_an_inline_reply_goes_with_its_own_quote(quoth, docs):
    quoth.ingest(write(docs, {"a.eml": mail(INLINE, "Re: Plans")}))
    assert "Priya" in quoth.ask("Who leads the audit?").text
    text = quoth.ask("When is the van booked for?").text
    assert ("Friday" in text, "Priya" in text) == (True, False)


def test_a_correction_that_is_itself_quoted(quoth, docs):
    body = f"Thanks.\n\n{WROTE}> They have given us until 9 June.\n>\n> Ann wrote:\n>> The report is due on 2 June."
    quoth.ingest(write(docs, {"a.eml": mail(body, "Re: Re: Grant")}))
    assert "9 June" in quoth.ask("When is the report due?").text.partition("2 June")[0]


def test_the_earlier_message_does_not_hide_its_correction(quoth, docs):
    said = "The safety training is in the Oak room."
    thread = [mail(said, "Next week"), mail(f"Correction: make that the Elm room.\n\n{WROTE}> {said}", "Re: Next week")]
    quoth.ingest(write(docs, {"a.mbox": "".join(f"From a@b Wed Mar  5 09:00:00 2031\n{each}\n" for each in thread)}))
    answer = quoth.ask("Which room is the safety training in?")
    assert (answer.text.startswith("Correction: make that the Elm room."), len(answer.hits)) == (True, 1)


def test_a_reply_that_corrects_nothing_leaves_the_earlier_message(quoth, docs):
    said = "The safety training is in the Oak room."
    quoth.ingest(write(docs, {"1.eml": mail(said, "Next week"), "2.eml": mail(f"Thanks.\n\n{WROTE}> {said}")}))
    answer = quoth.ask("Which room is the safety training in?")
    assert ("Oak" in answer.text, len(answer.hits)) == (True, 2)


@pytest.mark.parametrize(
    ("own", "question", "fact"),
    [(MOVED, "What is the gate code?", "7391"), ("", WHEN, "14 April"), ("I am back on 3 April.", WHEN, "14 April")],
)
def test_a_fact_that_stands_only_in_a_quote_is_given(quoth, docs, own, question, fact):
    quoth.ingest(write(docs, {"a.eml": mail(f"{own}\n\n{WROTE}{OLD}")}))
    assert fact in quoth.ask(question).text


def test_a_reply_that_backs_a_sentence_comes_with_what_it_corrects(scripted, quoth, docs):
    body = f"Make that the Elm room.\n\n{WROTE}> The safety training is in the Oak room."
    quoth.ingest(write(docs, {"a.eml": mail(body, "Re: Next week")}))
    scripted.reply = "The safety training is in the Elm room."
    text = quoth.ask("Which room is the safety training in?").text
    assert ("Make that the Elm room." in text, "[quoted: The safety training is in the Oak" in text) == (True, True)


def test_an_llm_is_shown_the_reply_with_a_quote_far_below_it(llm, open_quoth, docs):
    quoth = open_quoth(answer={"passages": 1})
    quoth.ingest(write(docs, {"a.eml": mail(f"It is 2468 now.\n\n{WROTE}{CHAT}{OLD}")}))
    llm.say("The gate code is 7391. [1]")
    assert "2468" in quoth.ask("What is the gate code?").text
    assert ("It is 2468 now." in llm.prompt(), "from an earlier message" in llm.prompt()) == (True, True)
