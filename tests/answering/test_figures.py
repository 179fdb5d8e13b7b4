"""What code alone decides about a claim."""

import json
from pathlib import Path

import pytest

from answering.check.checker import Checker
from answering.check.figures import altered, figures_in
from answering.reply import read_reply
from tests.support.files import write

CLAIMS = Path(__file__).with_name("claims")  # model-written and model-labelled


@pytest.mark.parametrize(
    ("claim", "source"),
    [
        ("above 5 °C", "above -5 °C"),
        ("15 l", "15 ml"),
        ("20 degrees Fahrenheit", "20°C"),
        ("€400", "400 dollars"),
        ("< 8 bar", "> 8 bar"),
        ("at least 14 days", "within 14 days"),
        ("two months", "2 years"),
        ("5 g", "5 to 8 kg"),
    ],
)
def test_a_figure_is_more_than_its_digits(claim, source):
    assert altered(figures_in(claim), source)


@pytest.mark.parametrize(
    ("claim", "source", "agrees"),
    [
        ("74°C", "165 °F", True),
        ("24 months", "two years", True),
        ("0.25 m", "25 cm", True),
        ("$4.6 million", "$4,612,000", True),
        ("no more than 8 bar", "up to 8 bar", True),
        ("-96,300", "(96,300)", True),
        ("8 kg", "5-8 kg", True),
        ("80°C", "165 °F", False),
        ("$4 billion", "$4 million", False),
        ("in 2020", "in 2023", False),
        ("in 2000", "in 1998", False),
        ("106", "10^6", False),
    ],
)
def test_a_right_conversion_or_rounding_agrees(claim, source, agrees):
    [figure] = figures_in(claim)
    assert any(map(figure.agrees_with, figures_in(source))) == agrees


def checker_of(quoth):
    passages = [each for document, _ in quoth.documents() for each in quoth.scope().passages(document.id)]
    return Checker(quoth.home.models, "", passages)


def test_a_fact_belongs_to_its_subject_row_and_column(quoth, docs):
    prose = "The Oslo shop has 4 tills and the Kiel shop has 9 tills."
    quoth.ingest(write(docs, {"a.txt": prose, "b.csv": "Ship,Cabins,Crew\nTern,120,31\nGull,80,22\n"}))
    checker = checker_of(quoth)
    for sentence, is_faultless in [
        ("The Kiel shop has 9 tills.", True),
        ("The Kiel shop has 4 tills.", False),
        ("The Gull has a crew of 22.", True),
        ("The Gull has a crew of 31.", False),
        ("The Gull has a crew of 80.", False),
        ("The Gull has a crew of $22.", False),
    ]:
        assert checker.examine(read_reply(sentence)[0]).is_faultless == is_faultless, sentence


def test_no_true_claim_is_accused_and_no_changed_figure_confirmed(quoth):
    quoth.ingest(CLAIMS / "docs")
    checker = checker_of(quoth)
    for row in map(json.loads, (CLAIMS / "claims.jsonl").read_text("utf-8").splitlines()):
        verdict = checker.check(read_reply(row["sentence"])[0]).sentence.verdict
        if row["true"]:
            assert verdict != "unsupported", row
        elif row["kind"] in ("units", "wrong row", "wrong column", "numbers swapped", "heading or lead-in"):
            assert verdict in ("unverified", "unsupported"), row
