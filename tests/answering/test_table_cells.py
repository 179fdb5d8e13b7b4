"""Types, values and rows of totals, from cells as people write them."""

import pytest

from answering.check.facts import facts_in
from answering.check.figures import figures_in
from answering.tables.cells import Type, typed_columns
from tests.support.tables import table_of


def column(*cells, beside=()):
    return typed_columns(
        ["it", "other"][: 1 + bool(beside)], [cells, beside][: 1 + bool(beside)], [{}] * (1 + bool(beside))
    )[0]


def values(*cells, **options):
    return [each if isinstance(each, int | float | None) else str(each) for each in column(*cells, **options).values]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["$56.7M", "$315K", "-", ""], [56.7e6, 315e3, None, None]),
        (["1,234", "2,000,000", "(96)", "−5", "7-"], [1234, 2e6, -96, -5, -7]),
        (["12%", "+13%", "-0.5%"], [12, 13, -0.5]),
        (["1.234,50 €", "7,5 €", "1.000 €"], [1234.5, 7.5, 1000]),
        (["1 234", "1'000", "3", "n/a"], [1234, 1000, 3, None]),
        (["１００．５", "￥１，２００", "－３", "4"], [100.5, 1200, -3, 4]),
        (["２０２３／０１／１５", "2023/03/02"], ["2023-01-15", "2023-03-02"]),
        (["5 m", "12 m"], [5, 12]),
        (["1/21/77", "3/4/05", "Still in office"], ["1977-01-21", "2005-03-04", None]),
        (["21/1/2020", "3/4/2020"], ["2020-01-21", "2020-04-03"]),
        (["03.04.2020", "05.06.2020"], ["2020-04-03", "2020-06-05"]),
        (["3 Mar 2021", "April 5, 2021", "1. Mai 2021"], ["2021-03-03", "2021-04-05", "2021-05-01"]),
        (["2021-06-01 10:00", "2021-06-02"], ["2021-06-01 10:00:00", "2021-06-02 00:00:00"]),
        (["7:30", "10:15", "6:10.5"], ["7:30:00", "10:15:00", "0:06:10.500000"]),
        (["1st", "2nd", "11th", "0"], [1, 2, 11, 0]),
    ],
)
def test_cells_get_their_values(cells, expected):
    assert values(*cells) == pytest.approx(expected)
    assert not column(*cells).doubt


@pytest.mark.parametrize(
    "cells",
    [
        ["0042", "0117"],
        ["02134", "94110", "10001"],
        ["12345678901234567891", "12"],
        ["7A", "7B", "7B"],
        ["1.2.3", "2.0.1"],
        ["May", "June"],
    ],
)
def test_codes_and_words_stay_text(cells):
    assert column(*cells).type is Type.TEXT


@pytest.mark.parametrize(
    ("cells", "doubt"), [(["3/4/2020", "5/6/2020"], "day or the month"), (["1.234", "2.500"], "decimal mark")]
)
def test_what_can_be_read_in_two_ways_is_said_to_be_so(cells, doubt):
    assert doubt in column(*cells).doubt


def test_another_column_settles_the_decimal_mark():
    assert values("1.234", "2.500", beside=("0,5", "12,75")) == [1234, 2500]


@pytest.mark.parametrize(
    ("rows", "data"),
    [
        ("Tea,10;Milk,5;Total,15;Prices without tax,", ["Tea", "Milk"]),
        ("Tea,10;Milk,5;Drinks subtotal,15;Bun,2;Pie,4;Food total,6;Grand total,21", ["Tea", "Milk", "Bun", "Pie"]),
        ("Alien,79;Total Recall,261;Heat,187", ["Alien", "Total Recall", "Heat"]),
        ("Country,741213;North,120010;South,310102;East,211101;West,100000", ["North", "South", "East", "West"]),
        ("Tea,125;Milk,250;Bun,100;Pie,475", ["Tea", "Milk", "Bun", "Pie"]),
        ("I-1,1250.55;I-2,2500.21;I-3,1000.13;I-4,4750.89", ["I-1", "I-2", "I-3", "I-4"]),
        ("Tea,1;Milk,2;Bun,4;Pie,7", ["Tea", "Milk", "Bun", "Pie"]),
    ],
)
def test_totals_and_notes_are_no_data(rows, data):
    lines = [f"{row.replace(',', ' | ')} | {'x' if row[-1] != ',' else ''}" for row in rows.split(";")]
    table = table_of("name | amount | mark", *lines)
    assert list(table.columns[0].cells) == data


def test_a_last_row_with_no_name_that_adds_up_is_a_total():
    assert table_of("name | amount", "Tea | 1", "Milk | 2", " | 3").columns[1].values == [1, 2]


def test_a_tax_that_adds_up_with_its_amount_is_no_further_evidence():
    rows = (
        f"{name} | {net} | {net * 0.19:.2f} | {net * 1.19:.2f}"
        for name, net in zip("ABCD", (125, 250, 100, 475), strict=True)
    )
    assert sum(table_of("name | net | tax | gross", *rows).columns[1].values) == 950


@pytest.mark.parametrize("written", ["1,234.5", "1.234,50", "1 234,5", "1'234.50", "1234.5"])
def test_cells_and_the_checker_read_a_number_alike(written):
    sentence = f"It costs {written} in all."
    assert values(written) == [each.value for each in figures_in(sentence)] == [1234.5]
    assert [each.key for each in facts_in(sentence, names=False)] == ["1234.5"]


def test_a_rule_or_a_fence_under_a_table_is_no_row():
    table = table_of("order | customer | amount", "A1 | Acme | 5", "A2 | Birch | 7", "``` |  | ")
    assert table.columns[0].cells == ["A1", "A2"]
