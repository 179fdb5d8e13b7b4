"""Public documents, where a copy lies beside the repository."""

import json
from functools import cache
from pathlib import Path

import pytest

from ingestion.readers import formats
from ingestion.readers.context import Context

DATA = Path(__file__).parents[2].parent / "shared" / "data"
pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason="the sample documents are not beside the repository")


@cache
def blocks(path):
    return formats.read(path, (DATA / path).read_bytes(), Context()).blocks


def squeezed(text):
    return "".join(text.lower().split())


def test_each_probe_is_inside_one_block_of_its_page():
    probes = map(json.loads, (DATA / "documents/probes.jsonl").read_text(encoding="utf-8").splitlines())
    missed = {
        probe["expect"]
        for probe in probes
        if probe["file"].endswith((".pdf", ".txt", ".md", ".html", ".docx", ".pptx", ".epub", ".eml", ".rst"))
        and not any(
            squeezed(probe["expect"]) in squeezed(block.text) and block.place.page == probe.get("page")
            for block in blocks(f"documents/files/{probe['file']}")
        )
    }
    assert missed <= {"sur son île intérieure"}  # needs Tesseract's French data


def test_a_long_table_is_unbroken():
    kinds = [block.kind for block in blocks("documents/files/california-warn-report.pdf")]
    start = kinds.index("columns") + 1
    assert kinds[start : start + 634] == ["row"] * 633 + ["columns"]


def test_financial_rows_keep_label_and_figures_together():
    found = {(block.kind, block.text) for block in blocks("filings/files/BESTBUY_2023_10K.pdf")}
    assert ("columns", "Fiscal Years Ended | January 28, 2023 | January 29, 2022 | January 30, 2021") in found
    assert ("row", "Revenue | $46,298 | $51,761 | $47,262") in found
    assert ("row", "Revenue % change | (10.6)% | 9.5% | 8.3%") in found
    assert not [text for kind, text in found if kind == "row" and "$" in text.split(" | ")]
