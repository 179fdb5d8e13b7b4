"""Queries that people write, through the real readers, catalog and engine."""

import gc
import os
import random
import sqlite3
import threading
import weakref
from datetime import date, timedelta

import psutil
import pytest
import xlsxwriter
import xlwt
from reportlab.platypus import LongTable, SimpleDocTemplate

from answering.tables import engine
from answering.tables.directory import Tables
from core.background import until
from core.home import Home
from quoth import Filters, Quoth, UsageError, load_settings
from tests.support.files import write, zipped
from tests.support.tables import ORDERS, stock

FILES = {
    "orders.csv": ORDERS,
    "trips.csv": "Order,origin,destination,status,email,km\n"
    "1001,Oslo,Bergen,active,a@example.com,460\n1002,Oslo,Lyon,Not active,,1900\n1003,Oslo,Lyon,active soon,,1910\n"
    "1004,Lyon,Bergen,closed,b@example.com,\n1005,Bergen,Lyon,active,,2300\n",
    "invoices.csv": "invoice,amount\nAlder,125\nBirch,250\nCedar,100\nDune,475\n",
    "fees.csv": "paid,fee,zip\n3/4/2020,$5,02134\n5/6/2020,€7,94110\n",
    "ledger.csv": "item,amount,currency\nTea,5,EUR\nInk,7,GBP\nPen,2,EUR\n",
    "Umsätze 2024.csv": "Datum;Betrag\n03.04.2024;1.234,50 €\n5. März 2024;7,5 €\n",
    "sales-2022.csv": "region,sold\nNorth,10\nSouth,20\n",
    "sales-2023.csv": "Sold,Region\n30,North\n40,South\n",
    "sales-2023 - Copy.csv": "region,sold\nNorth,30\nSouth,40\n",
    "budget-v1.csv": "post,cost\nRent,900\nFood,300\n",
    "budget-v2.csv": "post,cost\nRent,950\nFood,320\n",
    "2023/staff.csv": "id,hours\n1,5\n2,6\n",
    "2024/staff.csv": "id,hours\n1,7\n2,8\n",
}
HOURS = [2.4, 4.4, 3.4, 1.4, 2.4, 2.4, 1.4, 1.4]


def workbooks(folder):
    with xlsxwriter.Workbook(folder / "book.xlsx") as book:
        sheet, formats = book.add_worksheet("Hours"), ["0", "0%", "d-mmm", "[h]:mm", '#,##0,"k"']
        sheet.write_row(0, 0, ["task", "hours", "share", "day", "spent", "cost"])
        for row, hours in enumerate(HOURS, 1):
            sheet.write(row, 0, f"task {'abcdefgh'[row - 1]}")
            for at, value in enumerate([hours, 0.125, 45000 + row, 1.5, 1234]):
                sheet.write(row, at + 1, value, book.add_format({"num_format": formats[at]}))
        book.add_worksheet("Rates").write_column(0, 0, ["rate", 1.234, 2.5])
    old = xlwt.Workbook()
    sheet = old.add_sheet("Sheet1")
    for row, cells in enumerate([("job", "time"), *(("wiring", hours) for hours in HOURS)]):
        for at, cell in enumerate(cells):
            sheet.write(row, at, cell, xlwt.easyxf(num_format_str="0"))
    old.save(folder / "old.xls")
    names = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text"))
    cell = "<table:table-cell {}><text:p>{}</text:p></table:table-cell>".format
    rows = [cell("", "shift") + cell("", "length")]
    rows += [cell("", "late") + cell(f'office:value-type="float" office:value="{each}"', round(each)) for each in HOURS]
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    content = f'<office:document {names}><table:table table:name="S">{body}</table:table></office:document>'
    write(folder, {"open.ods": zipped({"content.xml": content})})


@pytest.fixture(scope="module")
def shelf(tmp_path_factory, models):
    folder = tmp_path_factory.mktemp("sql")
    workbooks(docs := write(folder / "docs", FILES))
    os.utime(docs / "sales-2023 - Copy.csv", (0, 0))
    with Quoth(Home(load_settings(home=folder / "home"), models)) as quoth:
        assert not quoth.ingest(docs).failed
        yield quoth


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("SELECT COUNT(*) FROM trips WHERE destination = 'Oslo'", 0),
        ("SELECT COUNT(email) FROM trips", 2),
        ("SELECT COUNT(CASE WHEN km > 1000 THEN 1 END) FROM trips", 3),
        ("SELECT COUNT(*) FROM trips WHERE status LIKE 'active%'", 3),
        ("SELECT COUNT(*) FROM trips WHERE km > (SELECT AVG(km) FROM trips WHERE origin = 'Oslo')", 3),
        ("SELECT SUM(COALESCE(km, 30)) FROM trips WHERE origin = 'Lyon' OR origin = 'Bergen'", 2330),
        ('SELECT origin FROM trips WHERE "order" = 1004', "Lyon"),
        ("SELECT origin FROM trips ORDER BY rowid DESC LIMIT 1", "Bergen"),
        ("SELECT SUM(amount) FROM invoices", 950),
        ("SELECT SUM(amount) FROM orders", 2550.5),
        ("SELECT COUNT(*) FROM orders WHERE amount_text = 'pending'", 1),
        ("SELECT SUM(hours) FROM book_hours", 19.2),
        ("SELECT SUM(time) FROM old", 19.2),
        ("SELECT SUM(length) FROM open", 19.2),
        ("SELECT SUM(share) FROM book_hours", 1),
        ("SELECT MIN(day) FROM book_hours", "2023-03-16"),
        ("SELECT date_trunc('month', MIN(day)) FROM book_hours", "2023-03-01"),
        ("SELECT MIN(day) + INTERVAL 90 MINUTE FROM book_hours", "2023-03-16 01:30:00"),
        ("SELECT MAX(spent) FROM book_hours", "36:00:00"),
        ("SELECT SUM(cost) FROM book_hours", 9872),
        ("SELECT SUM(rate) FROM book_rates", 3.734),
        ("SELECT SUM(betrag) FROM umsätze_2024 WHERE datum > '2024-03-04'", 1242),
        ("SELECT MIN(zip) FROM fees", "02134"),
        ("SELECT SUM(sold) FROM sales", 100),
        ("SELECT SUM(sold) FROM sales WHERE region = 'North' AND file LIKE '%2023%'", 30),
        ("SELECT SUM(cost) FROM budget", 1270),
        ("SELECT SUM(hours) FROM staff", 26),
        ('SELECT SUM(hours) FROM "2024_staff"', 15),
        ("SELECT 17.5 * 4 -- a calculator", 70),
        ("SELECT 1 / 0", None),
    ],
)
def test_a_query_runs_as_written_on_stored_values(shelf, query, expected):
    assert shelf.sql(query).rows == [[expected]]


@pytest.mark.parametrize(
    ("query", "notice"),
    [
        ("SELECT COUNT(*) FROM trips WHERE destination = 'Oslo'", "is 'Oslo'. It stands in origin."),
        ("WITH t AS (FROM trips) SELECT km FROM t WHERE origin IN ('Lyon', 'Bergn')", "The nearest: 'Bergen'"),
        ("SELECT COUNT(*) FROM orders WHERE YEAR(placed) = 2019", "It runs from 2023-01-15 to 2024-12-31"),
        ("SELECT SUM(fee) FROM fees", "mix $ and €"),
        ("SELECT SUM(amount) FROM ledger", "mix EUR and GBP"),
        ("SELECT COUNT(*) FROM fees WHERE MONTH(paid) = 3", "day or the month first"),
        ("SELECT AVG(km) FROM trips", "Left out: 1 row with no value for km"),
        ('SELECT SUM("order") FROM trips', "identifier"),
        ("SELECT SUM(sold) FROM sales_2022 JOIN orders USING (region)", "repeats rows of sales_2022"),
        ("SELECT origin FROM trips ORDER BY destination DESC LIMIT 1", "2 rows that tied"),
        ("SELECT SUM(sold) FROM sales", "holds docs/sales-2022.csv and docs/sales-2023.csv"),
        ("SELECT SUM(sold) FROM sales", "Copy.csv was left out, as a copy or another version of docs/sales-2023.csv"),
        ("SELECT SUM(sold) FROM sales_2022", "uses docs/sales-2022.csv and not"),
    ],
)
def test_the_check_reports(shelf, query, notice):
    assert notice in " ".join(shelf.sql(query).notices)


@pytest.mark.parametrize(
    "query",
    [
        "SELECT SUM(fee) FROM fees WHERE zip = '02134'",
        "SELECT currency, SUM(amount) FROM ledger GROUP BY currency",
        "SELECT COUNT(*) FROM fees WHERE YEAR(paid) = 2020",
        "SELECT AVG(km) FROM trips WHERE origin = 'Oslo'",
        "SELECT COUNT(*) FROM invoices WHERE amount > 9000",
        "SELECT SUM(rate) FROM book_rates",
    ],
)
def test_a_sound_query_has_no_notice(shelf, query):
    assert shelf.sql(query).notices == []


@pytest.mark.parametrize(
    "query",
    [
        "DROP TABLE trips",
        "SELECT 1; SELECT 2",
        "COPY trips TO '{}.out'",
        "ATTACH '{}.db'",
        "INSTALL httpfs",
        "SET enable_external_access = true",
        "SELECT * FROM read_csv('{}')",
        "SELECT * FROM read_text('{}')",
        "SELECT * FROM '{}'",
        "SELECT * FROM glob('{}*')",
        "SELECT * FROM query_table('trips')",
        "SELECT nothing FROM trips",
        "SELECT FROM WHERE",
        "",
    ],
)
def test_nothing_but_the_tables_can_be_read(shelf, tmp_path, query):
    write(tmp_path / "own", {"secret.csv": "pin\n4711\n"})
    with pytest.raises(UsageError) as refused:
        shelf.sql(query.format(tmp_path / "own" / "secret.csv"))
    assert "4711" not in str(refused.value)
    assert [each.name for each in (tmp_path / "own").iterdir()] == ["secret.csv"]


def test_a_query_is_bounded_and_stops_on_stop(shelf, monkeypatch):
    def workers():
        return [each for each in psutil.Process().children() if "answering.tables.worker" in each.cmdline()]

    endless = "SELECT SUM(hash(range)) FROM range(10000000000000)"
    monkeypatch.setattr(engine, "MEMORY", 400_000_000)
    with pytest.raises(UsageError, match="memory"):
        shelf.sql("SELECT repeat('x', 100000000 + range::INT) FROM range(30)")
    shelf.sql("SELECT 1")
    [worker], stop = workers(), threading.Event()
    threading.Timer(0.3, stop.set).start()
    assert not list(until(stop, (shelf.sql(endless) for _ in "1")))
    worker.wait(10)
    monkeypatch.setattr(engine, "SECONDS", 1)
    with pytest.raises(UsageError, match="stopped after"):
        shelf.sql(endless)


def test_a_long_result_is_cut_and_says_so(shelf):
    result = shelf.sql("SELECT range FROM range(1000000), invoices WHERE amount = 125", most_rows=3)
    assert (len(result.rows), result.notices) == (3, ["The result is cut off after 3 rows."])


def test_filters_narrow_tables_and_stacks(shelf):
    only = Filters(sources=["sales-2022.csv", "sales-2023 - Copy.csv"])
    assert [each.name for each in shelf.tables(only)] == ["sales", "sales_2022", "sales_2023_copy"]
    assert shelf.sql("SELECT DISTINCT file FROM sales WHERE sold > 20", only).rows == [["docs/sales-2023 - Copy.csv"]]
    with pytest.raises(UsageError, match="no table trips"):
        shelf.sql("SELECT * FROM trips", only)


def test_only_named_tables_are_loaded_and_removal_frees_them(quoth, docs, monkeypatch):
    quoth.ingest(write(docs, {"stock.csv": stock(10), "orders.csv": ORDERS}))
    documents, read = type(quoth.resolve().documents), []
    monkeypatch.setattr(documents, "blocks", lambda own, key, real=documents.blocks: read.append(key) or real(own, key))
    assert quoth.sql("SELECT COUNT(*) FROM stock").rows == quoth.sql("SELECT COUNT(part) FROM stock").rows == [[10]]
    assert len(read) == 1
    quoth.ingest(write(docs, {"stock.csv": stock(4)}))
    assert quoth.sql("SELECT COUNT(*) FROM stock").rows == [[4]]
    loaded = weakref.ref(Tables(quoth.scope())["stock"].parts[0])
    assert loaded()
    quoth.remove("docs/stock.csv")
    gc.collect()
    assert not loaded()


def test_a_table_that_runs_over_pages_is_one_table_and_its_card_is_no_hit(quoth, docs):
    rows = [line.split(",") for line in stock(150).splitlines()]
    table = LongTable(rows, repeatRows=1, colWidths=120, style=[("GRID", (0, 0), (-1, -1), 0.5, "black")])
    SimpleDocTemplate(str(docs / "stock.pdf")).build([table])
    quoth.ingest(docs)
    assert quoth.sql("SELECT COUNT(*), SUM(quantity) FROM stock").rows == [[150, 3 * 150 * 151 // 2]]
    results = quoth.search("how many rows and columns has this table", k=3)
    assert ["P-" in hit.passage.text for hit in results.hits] == [True] * 3
    assert [hit.passage.chunk.text[:23] for hit in results.cards] == ["This table has 150 rows"]
    assert quoth.scope().holding("3 columns") == []


def test_results_equal_another_engines_on_the_sources_own_values(quoth, docs):
    """The values go to SQLite directly, and to Quoth through files that show them rounded or in other notations."""
    rng, regions = random.Random(7), ["North", "South", "East", None]
    firms = [(f"F{at}", rng.choice(regions), rng.randint(1, 9) * 500) for at in range(12)]
    day = date(2022, 1, 1)
    deals = [
        (
            100 + at,
            rng.choice(firms)[0],
            day + timedelta(12 * at),
            rng.choice([None, *[rng.randint(-9999, 999999) / 100] * 7]),
        )
        for at in range(90)
    ]
    lines = [f'{firm},{region or ""},"${credit:,}"' for firm, region, credit in firms]
    write(docs, {"firms.csv": "\n".join(["Firm list,,", ",,", "firm,region,credit", *lines])})
    header = ["deal", "firm", "signed", "amount"]
    for year in (2022, 2023):
        swap = str.maketrans(",.", ".,")
        lines = [
            f"{n};{firm};{d:%d.%m.%Y};{'' if a is None else f'{a:,.2f}'.translate(swap)}"
            for n, firm, d, a in deals
            if d.year == year
        ]
        write(docs, {f"deals-{year}.csv": "\n".join([";".join(header), *lines])})
    with xlsxwriter.Workbook(docs / "deals-2024.xlsx", {"default_date_format": "mmm-yy"}) as book:
        (sheet := book.add_worksheet()).write_row(0, 0, header)
        sheet.set_column(3, 3, None, book.add_format({"num_format": "#,##0"}))
        for row, deal in enumerate((each for each in deals if each[2].year == 2024), 1):
            sheet.write_row(row, 0, deal)
    quoth.ingest(docs)
    oracle = sqlite3.connect(":memory:")
    oracle.executescript("CREATE TABLE firms (firm, region, credit); CREATE TABLE deals (deal, firm, signed, amount)")
    oracle.executemany("INSERT INTO firms VALUES (?, ?, ?)", firms)
    oracle.executemany("INSERT INTO deals VALUES (?, ?, ?, ?)", [(n, f, str(d), a) for n, f, d, a in deals])

    def condition():
        return rng.choice([
            f"amount > {rng.randint(0, 9000)}", f"signed < '{day + timedelta(rng.randrange(1100))}'", "amount IS NULL",
            f"region {rng.choice(['=', '<>'])} '{rng.choice(regions)}'", "firm LIKE 'F1%'",
            f"deal % {rng.randint(2, 4)} = 0",
            "amount > (SELECT AVG(amount) FROM deals WHERE deal < 130)", "COALESCE(amount, 0) < credit",
        ])  # fmt: skip

    for _ in range(60):
        figure = rng.choice([
            "COUNT(*)", "COUNT(amount)", "COUNT(DISTINCT region)", "SUM(amount)", "AVG(amount * credit)", "MAX(signed)",
            f"COUNT(CASE WHEN {condition()} THEN 1 END)", "SUM(amount) / SUM(SUM(amount)) OVER ()", "MIN(amount)",
        ])  # fmt: skip
        where = f"{condition()} {rng.choice(['AND', 'OR', 'AND NOT'])} {condition()}"
        key = rng.choice(["region", "firm", "credit > 2000"])
        query = (
            f"SELECT {key}, {figure} FROM deals JOIN firms USING (firm) WHERE {where} GROUP BY 1 ORDER BY 1 NULLS LAST"
        )
        given, expected = quoth.sql(query).rows, oracle.execute(query).fetchall()
        assert [cell for row in given for cell in row] == pytest.approx([c for row in expected for c in row]), query
