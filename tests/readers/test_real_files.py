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


@pytest.mark.parametrize(
    ("name", "kind", "words"),
    [
        ("AverageTaxRates.xlsx", "columns", "MARRIED ONE INCOME 2 CHILDREN 1997"),
        ("Basic_Expense_Template_2011.xls", "columns", "ExpenseType | Item? | Transaction Date"),
        ("EBAY_2023Q1_EARNINGS.pdf", "row", "Free cash flow | $709 | $546"),
        ("EBAY_2023Q1_EARNINGS.pdf", "paragraph", "Chief Financial Officer"),
        ("EBAY_2023Q1_EARNINGS.pdf", "heading", "Statement of Income"),
        ("EBAY_2023Q1_EARNINGS.pdf", "columns", " | September 30, 2022 (In millions"),
        ("embedded-images-tables.pdf", "row", "0.0409 | -0.9393"),
        ("embedded-images-tables.pdf", "columns", "Corrosion rate (mm/year)"),
        ("example-10k.html", "columns", "Quarter Ended | 2021 High ($) | 2021 Low ($)"),
        ("issue-316-example.pdf", "row", "Change in % | -5.4% | -14.2% | -35.3%"),
        ("issue-316-example.pdf", "paragraph", "most significant impact on the reduction of WFC"),
        ("issue-461-example.pdf", "columns", "项目 | 检验方法 | 提示 | 结果"),
        ("right_to_left_01.pdf", "heading", "تحسين الإنتاجية وحل المشكلات من خلال البرمجة بلغة R"),
        ("right_to_left_03.pdf", "row", "شماره استاندارد ملی | 20300"),
        ("scotus-transcript-p1.pdf", "paragraph", "came on for oral argument before"),
        ("simple-monthly-budget.xlsx", "columns", "Total Monthly Income | Total Monthly Expenses | Balance"),
        ("test-fields.doc", "paragraph", "Textbox in header with field"),
        ("testEXCEL_textbox.xls", "paragraph", "autoshape text"),
        ("testODFwithOOo3.odt", "heading", "Apache Tika Test Document"),
        ("testWORD6.doc", "heading", "The quick brown fox"),
    ],
)
def test_files_that_are_easy_to_misread(name, kind, words):
    assert any(block.kind == kind and words in block.text for block in blocks(f"real-files/{name}"))
