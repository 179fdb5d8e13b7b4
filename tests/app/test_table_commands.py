"""`quoth tables` and `quoth sql`, as a person runs them."""

import csv
import io

import pytest

from core.home import Home
from quoth import Quoth, load_settings
from tests.support.commands import run, run_json
from tests.support.files import write
from tests.support.tables import ORDERS

FILES = {
    "orders.csv": ORDERS,
    "lunch.txt": "Lunch is served at noon.",
    **{f"fees-{year}.csv": f"kind,fee\nrent,{year - 2000}\n" for year in range(2020, 2025)},
}


@pytest.fixture(scope="module")
def filled_home(tmp_path_factory, models):
    folder = tmp_path_factory.mktemp("commands")
    with Quoth(Home(load_settings(home=folder / "home"), models)) as quoth:
        assert not quoth.ingest(write(folder / "docs", FILES)).failed
    return folder / "home"


@pytest.fixture(autouse=True)
def _in_that_home(home, filled_home, monkeypatch):
    monkeypatch.setenv("QUOTH_HOME", str(filled_home))


def test_tables_are_listed_with_their_files_and_columns():
    assert run("tables").stdout.splitlines()[:4] == [
        "fees: 5 rows from docs/fees-2020.csv, docs/fees-2021.csv, docs/fees-2022.csv and 2 more",
        "  kind TEXT, fee BIGINT, file TEXT",
        "fees_2020: 1 row from docs/fees-2020.csv",
        "  kind TEXT, fee BIGINT",
    ]
    [table] = run_json("tables", "--source", "orders.csv")["tables"]
    assert (table["name"], table["rows"], table["sources"]) == ("orders", 6, ["docs/orders.csv"])
    assert table["columns"][1] == {"name": "placed", "type": "DATE", "header": "placed"}
    assert run("tables", "--type", "txt").stdout == "These documents have no tables.\n"


def test_rows_go_to_standard_output_and_notices_beside_them():
    query = "SELECT customer, SUM(amount) AS due FROM orders GROUP BY 1 ORDER BY 1"
    notice = "Left out: 1 row with no value for amount."
    shown = run("sql", query)
    assert " ".join(shown.stdout.split()) == "customer due Acme 1400.5 Birch 1150 Corvid"
    assert shown.stderr == f"{notice}\n"
    assert run("sql", query, "--csv").stdout == "customer,due\nAcme,1400.5\nBirch,1150\nCorvid,\n"
    rows = [["Acme", 1400.5], ["Birch", 1150], ["Corvid", None]]
    assert run_json("sql", query) == {"columns": ["customer", "due"], "rows": rows, "notices": [notice]}


def test_text_reaches_no_terminal_as_a_code_and_no_spreadsheet_as_a_formula():
    query = """SELECT '\x1b]0;title\x07[red]' AS "\x1b[2J", '=1+1' AS "@a", -2 AS b"""
    assert run("sql", query).stdout.split() == ["\ufffd[2J", "@a", "b", "\ufffd]0;title\ufffd[red]", "=1+1", "-2"]
    assert [row[1:] for row in csv.reader(io.StringIO(run("sql", query, "--csv").stdout))] == [
        ["'@a", "b"],
        ["'=1+1", "-2"],
    ]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["SELECT order FROM orders WHERE"], "needs double quotes"),
        (['SELECT "\x1b[2Jcost" FROM orders'], '"\ufffd[2Jcost" not found'),
        (["FROM orders", "--type", "txt"], "There is no table orders. None is in view."),
        (["SELECT 1", "--csv", "--json"], "Choose one of"),
    ],
)
def test_a_wrong_query_gets_one_line(arguments, words):
    done = run("sql", *arguments, status=2)
    assert (done.stdout, words in done.stderr, done.stderr.count("\n")) == ("", True, 1), done.stderr
