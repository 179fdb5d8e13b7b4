"""Small model-written files, each of which is easy to misread."""

import json
from pathlib import Path

import pytest

from core.chunks import document_text
from ingestion.readers import formats
from ingestion.readers.context import Context

FOLDER = Path(__file__).with_name("faults")
CASES = {case["folder"]: case for case in map(json.loads, (FOLDER / "cases.jsonl").read_text("utf-8").splitlines())}
NAMED_AS_UNREAD = "scanned-shaded-table"


def parse(name):
    [path] = (FOLDER / name).iterdir()
    return formats.read(path.name, path.read_bytes(), Context())


@pytest.mark.parametrize("name", sorted(CASES.keys() - {NAMED_AS_UNREAD}))
def test_the_case_holds(name):
    case, text = CASES[name], document_text(parse(name).blocks)
    assert case["expect"] in text
    # A row that must not be the answer is rightly in the text.
    assert name in ("labels-as-header", "typed-codes-sent-to-ocr") or case.get("never", "\0") not in text


def test_a_scanned_table_with_missing_cells_is_named():
    assert "read only in part" in parse(NAMED_AS_UNREAD).warnings[0]


@pytest.mark.parametrize(
    ("name", "columns"),
    [
        ("filing-table", "Cash summary: | Year to 30 June 2031 | Year to 30 June 2030"),
        ("labels-as-header", "Test | Result | Unit | Limit"),
    ],
)
def test_the_right_line_names_the_columns(name, columns):
    assert [block.text for block in parse(name).blocks if block.kind == "columns"] == [columns]


def test_signs_stay_with_their_figures():
    assert parse("filing-table").blocks[2].text == "Operating result | $410,200 | $(96,300)"


def test_line_numbers_leave_whole_sentences():
    assert "closed because the handrail had rusted" in parse("numbered-lines").blocks[1].text
