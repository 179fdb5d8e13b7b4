"""Small model-written collections, each with one question that is easy to get wrong."""

import json
from pathlib import Path

from quoth import Turn

FOLDER = Path(__file__).parents[1] / "answering" / "faults"
CASES = {case["folder"]: case for case in map(json.loads, (FOLDER / "cases.jsonl").read_text("utf-8").splitlines())}


def converse(quoth, *questions):
    answers = []
    for question in questions:
        answers.append(quoth.ask(question, history=list(map(Turn.of, answers))))
    return answers


def assert_case_holds(quoth, name):
    case, quoth = CASES[name], quoth.collection(name)
    quoth.ingest(FOLDER / name)
    if case["part"] == "search":
        text = quoth.search(case["query"]).hits[0].passage.text
    else:
        text = converse(quoth, *case.get("after", ()), case["query"])[-1].text
    assert case["expect"] in text, text
    assert "never" not in case or case["never"] not in text, text
