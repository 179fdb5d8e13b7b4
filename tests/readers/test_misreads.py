"""Small model-written files, each with a figure, a fact or some text that is easy to lose."""

import gzip
import json
from pathlib import Path

import pytest

from ingestion.readers import formats
from ingestion.readers.context import Context

FOLDER = Path(__file__).with_name("misreads")
CASES = {case["folder"]: case for case in map(json.loads, (FOLDER / "cases.jsonl").read_text("utf-8").splitlines())}


def blocks(name):
    [path] = (FOLDER / name).iterdir()
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return formats.read(path.name.removesuffix(".gz"), data, Context()).blocks


@pytest.mark.parametrize("name", sorted(CASES))
def test_the_case_holds(name):
    case, found = CASES[name], blocks(name)
    if name == "sheet-stacked-no-gap":  # the first table rightly has that column
        found = found[max(at for at, block in enumerate(found) if block.kind == "columns") :]
    text = " ".join(" ".join(block.text for block in found).split())
    assert case["expect"] in text
    assert case.get("never", "\0") not in text


def test_a_row_takes_its_rest_from_the_next_page():
    [roof] = (block.text for block in blocks("pdf-row-over-page") if block.text.startswith("Roof"))
    assert "brackets of the aerial and oil the hatch" in roof
    assert roof.endswith("sign it back in. | Yearly")


def test_an_attachment_has_no_page_of_the_outer_file():
    place = blocks("pdf-attachment")[-1].place
    assert (place.part, place.page, place.box) == ("terms.pdf, page 1", None, None)


def test_an_appointment_has_its_times():
    assert "Start: 2031-04-21 13:00 UTC\nEnd: 2031-04-21 14:00 UTC" in blocks("msg-appointment")[1].text
