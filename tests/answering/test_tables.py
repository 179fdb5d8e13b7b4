"""Questions about whole tables. The model's query is scripted, and all else is real."""

import gc
import re
import threading
import weakref

import psutil
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import LongTable, PageBreak, Paragraph, SimpleDocTemplate

from answering.tables import engine
from answering.tables.directory import Tables
from core.background import in_background
from core.home import Home
from quoth import Filters, Quoth, Turn, load_settings
from quoth.originals import with_context
from tests.support.commands import run, run_json
from tests.support.files import write
from tests.support.llm_server import Reply
from tests.support.tables import ORDERS, stock

IN_OSLO = "How many parts are in the Oslo warehouse?", "SELECT COUNT(*) FROM stock WHERE warehouse = 'Oslo';"
FILES = {
    "orders.csv": ORDERS,
    "stock.csv": stock(),
    "trips.csv": "Order,area,origin,destination\n1001,north,Oslo,Bergen\n1002,south,Oslo,Lyon\n1003,north,Oslo,Lyon\n"
    "1004,north,Lyon,Bergen\n1005,south,Bergen,Lyon\n1006,north,Lyon,Bergen\n1007,north,Bergen,Lyon\n",
    "fees.csv": "paid,fee\n3/4/2020,5\n5/6/2020,7\n",
    "tolls.csv": "crossed,toll\n2020-03-04,$5\n2020-03-06,€7\n",
    "sales-2022.csv": "buyer,sold\nAlder,10\nBeech,20\n",
    "sales-2023.csv": "buyer,sold\nAlder,30\nCedar,40\nBeech,50\n",
    "sales-2024.csv": "buyer,sold\nCedar,60\nAlder,70\n",
    "buyers.csv": "buyer,country\nAlder,Norway\nBeech,Peru\nCedar,Norway\n",
}


@pytest.fixture(autouse=True)
def _no_fitted_decline(monkeypatch):
    monkeypatch.setenv("QUOTH_ANSWER__DECLINE_BELOW", "0")


@pytest.fixture(scope="module")
def shelf_home(tmp_path_factory, models):
    folder = tmp_path_factory.mktemp("tables")
    with Quoth(Home(load_settings(home=folder / "home"), models)) as quoth:
        assert not quoth.ingest(write(folder / "docs", FILES)).failed
    return folder / "home"


@pytest.fixture
def built_in(scripted, open_quoth, shelf_home):
    """Asks of the files that match, or of all."""
    quoth = open_quoth(home=shelf_home)

    def ask(question, query, *sources):
        scripted.query = query
        return quoth.ask(question, Filters(sources=sources))

    ask.quoth = quoth
    return ask


@pytest.fixture
def by_llm(llm, open_quoth, shelf_home):
    """No grammar holds an LLM on a server back. Its last reply repeats."""
    quoth = open_quoth(home=shelf_home)

    def ask(question, *replies):
        llm.say(*replies)
        return quoth.ask(question)

    ask.quoth = quoth
    return ask


def rows(answer):
    assert {sentence.verdict for sentence in answer.sentences} == {"computed"}, (answer.text, answer.notices)
    [computation] = answer.computations
    return computation.rows


def opened(quoth, citation):
    """The first cell of each row that the citation opens."""
    return [line.text.partition(" | ")[0] for line in with_context(quoth, citation).lines if line.kind == "row"]


def test_a_total_says_what_was_left_out_and_cites_its_rows(built_in):
    query = "SELECT SUM(amount) FROM orders WHERE YEAR(placed) = 2024;"
    answer = built_in("What is the total amount in 2024?", query)
    assert rows(answer) == [[550]]
    assert re.search(r"3 rows.*2024: \$550\. \[1\] Left out: 1 row with no value for amount\.", answer.text)
    [citation] = answer.cited
    assert (citation.source, citation.place) == ("docs/orders.csv", "rows 5-7")
    assert opened(built_in.quoth, citation) == ["A4", "A5", "A6"]


@pytest.mark.parametrize(
    ("question", "query", "expected"),
    [
        ("What is the total quantity?", "SELECT SUM(quantity) FROM orders;", [24]),
        ("How many orders did Acme place?", "SELECT COUNT(*) FROM orders WHERE customer = 'Acme';", [3]),
        ("Average quantity in the South?", "SELECT AVG(quantity) FROM orders WHERE region = 'South';", [4]),
        ("What is the median quantity?", "SELECT MEDIAN(quantity) FROM orders;", [3.5]),
        ("How many orders came after 2023?", "SELECT COUNT(*) FROM orders WHERE YEAR(placed) > 2023;", [3]),
        ("How much did Acme spend?", "SELECT SUM(amount) FROM orders WHERE customer = 'Acme';", ["$1,400.50"]),
        (
            "Which order has the highest amount?",
            'SELECT "order" FROM orders ORDER BY amount DESC LIMIT 1;',
            ["A2", "Birch", "$1,200"],
        ),
        (
            "What percentage of orders are from Birch?",
            "SELECT COUNT(*) * 100.0 / (SELECT COUNT(*) FROM orders) FROM orders WHERE customer = 'Birch';",
            [33.33],
        ),
        (
            "Which month had the most orders?",
            "SELECT MONTH(placed) FROM orders GROUP BY MONTH(placed) ORDER BY COUNT(*) DESC LIMIT 1;",
            ["March", 3],
        ),
    ],
)
def test_one_row_is_a_sentence(built_in, question, query, expected):
    answer = built_in(question, query, "orders.csv")
    assert len(rows(answer)) == 1
    figures = answer.sentences[0].text.rpartition(": ")[2].removesuffix(".").replace(", ", " ").split()
    assert set(map(str, expected)) <= set(figures), answer.text


@pytest.mark.parametrize(
    ("question", "query", "expected"),
    [
        (
            "Which orders have a quantity over 4?",
            "SELECT quantity FROM orders WHERE quantity > 4;",
            [["A2", "Birch", 5], ["A6", "Birch", 9]],
        ),
        (
            "total quantity by region",
            "SELECT region, SUM(quantity) FROM orders GROUP BY region;",
            [["North", 12], ["South", 12]],
        ),
        (
            "Which region has the largest total quantity?",
            "SELECT region, SUM(quantity) FROM orders GROUP BY region ORDER BY SUM(quantity) DESC LIMIT 1;",
            [["North", 12], ["South", 12]],
        ),
        (
            "Who ordered the larger total quantity, Acme or Birch?",
            "SELECT customer, SUM(quantity) FROM orders WHERE customer IN ('Acme', 'Birch') GROUP BY customer "
            "ORDER BY SUM(quantity) DESC LIMIT 1;",
            [["Acme", 7], ["Birch", 14]],
        ),
    ],
)
def test_several_rows_are_a_table(built_in, question, query, expected):
    answer = built_in(question, query, "orders.csv")
    assert sorted(rows(answer)) == expected
    lines = [" ".join(line.split()) for line in answer.text.splitlines()]
    for row in expected:
        assert f"| {' | '.join(map(str, row))} |" in lines


def test_whatever_the_built_in_model_can_write_gives_an_answer_or_a_decline(built_in, scripted):
    question = "Which of Acme and Birch had the most orders of more than 2 in March 2023, or since Monday?"
    built_in(question, "NONE", "orders.csv")
    never = r"[^\s\S]"  # Hypothesis cannot draw from a branch that matches nothing
    computed = []

    @settings(
        derandomize=True,
        max_examples=25,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(st.from_regex(scripted.form.replace(never, "1"), fullmatch=True))
    def holds(query):
        if not (answer := built_in(question, query, "orders.csv")).declined:
            computed.append(rows(answer))

    holds()
    assert computed


def test_the_most_is_given_for_one_row_and_for_the_sum(built_in):
    answer = built_in("Which buyer was sold the most?", "SELECT buyer FROM sales ORDER BY sold DESC LIMIT 1;", "sales*")
    assert [each.rows for each in answer.computations] == [[["Alder", 110]], [["Alder", 70]]]
    assert "highest sum of sold" in answer.text


@pytest.mark.parametrize(
    ("question", "where", "expected"),
    [
        ("Which order from Lyon or Bergen is north?", "area = 'north' AND origin = 'Lyon' OR origin = 'Bergen'", 3),
        ("Count the trips from Lyon and Bergen", "origin = 'Lyon' AND origin = 'Bergen'", 4),
    ],
)
def test_two_values_of_one_column_mean_either(built_in, question, where, expected):
    assert len(rows(built_in(question, f'SELECT "Order" FROM trips WHERE {where};', "trips.csv"))) == expected


def test_an_extreme_in_a_subquery_is_that_of_the_rows_asked_about(built_in):
    query = "SELECT sold FROM sales WHERE buyer = 'Beech' AND sold = (SELECT MAX(sold) FROM sales);"
    assert rows(built_in("What is the highest that Beech was sold?", query, "sales*"))[0][-1] == 50


def test_a_figure_that_the_documents_define_is_computed_as_they_say(scripted, quoth, docs):
    files = {
        "lines.csv": "item,price,quantity,rebate\nbolt,10,3,0.5\nnut,2,5,0\nbolt,10,1,0\n",
        "rules.md": "# Turnover\n\nTurnover is the price times the quantity, less the rebate's share of it.",
    }
    quoth.ingest(write(docs, files))
    scripted.formula = "price * quantity * (1 - rebate)"
    scripted.query = "SELECT SUM(turnover) FROM lines WHERE item = 'bolt';"
    assert rows(quoth.ask("What is the total turnover of bolts?")) == [[25]]


def test_a_count_that_is_in_doubt_is_not_guessed_from_a_few_rows(scripted, open_quoth, shelf_home):
    scripted.query, scripted.reply = IN_OSLO[1], "There are three parts in Oslo."
    quoth = open_quoth(home=shelf_home, answer={"decline_below": 1})
    answer = quoth.ask("Oslo warehouse parts", Filters(sources=["stock.csv"]))
    assert answer.declined
    assert "not sure how to work this out" in answer.notices[0]


@pytest.mark.parametrize("template", ["{} AND {}", "{1} AND {0}"])
def test_a_comparison_shows_both_sides_in_any_order_of_conditions(built_in, template):
    where = template.format("area = 'north'", "origin IN ('Oslo', 'Bergen')")
    query = f"SELECT origin, COUNT(*) FROM trips WHERE {where} GROUP BY origin ORDER BY COUNT(*) DESC LIMIT 1;"
    answer = built_in("Which origin has more trips in the north, Oslo or Bergen?", query, "trips.csv")
    assert rows(answer) == [["Oslo", 2], ["Bergen", 1]]


def test_yearly_files_are_stacked_and_named(built_in):
    answer = built_in("How many sales are there in total?", "SELECT COUNT(*) FROM sales;")
    years = [f"docs/sales-{year}.csv" for year in (2022, 2023, 2024)]
    assert rows(answer) == [[7]]
    assert [each.source for each in answer.cited] == [each for each in years if each in answer.text] == years


def test_one_year_does_not_pass_for_the_whole(by_llm):
    answer = by_llm("How many sales are there in total?", "SELECT COUNT(*) FROM sales_2022")
    assert rows(answer) == [[2]]
    assert "uses docs/sales-2022.csv and not docs/sales-2023.csv and docs/sales-2024.csv" in answer.text


def test_the_built_in_model_reaches_a_joined_table(built_in):
    answer = built_in(
        "What is the total sold to buyers in Peru?", "SELECT SUM(sold) FROM sales WHERE country = 'Peru';"
    )
    assert rows(answer) == [[70]]
    assert {each.name for each in answer.cited} == {"sales-2022.csv", "sales-2023.csv", "buyers.csv"}


def test_numbers_of_orders_are_counted_and_never_added(built_in):
    question = "how many orders came from the north?"
    assert rows(built_in(question, "SELECT COUNT(*) FROM trips WHERE area = 'north';", "trips.csv")) == [[5]]
    added = built_in(question, "SELECT SUM(\"Order\") FROM trips WHERE area = 'north';", "trips.csv")
    assert (added.declined, added.computations) == (True, [])


@pytest.mark.parametrize("writer", ["built_in", "by_llm"])
def test_a_town_that_is_only_an_origin_is_the_destination_of_none(request, writer):
    query = "SELECT COUNT(*) FROM trips WHERE destination = 'Oslo';"
    answer = request.getfixturevalue(writer)("How many trips have Oslo as their destination?", query)
    assert rows(answer) == [[0]]
    assert "It stands in origin." in answer.text


@pytest.mark.parametrize("writer", ["built_in", "by_llm"])
@pytest.mark.parametrize(
    ("question", "query", "cause"),
    [
        ("What is the total fee in March?", "SELECT SUM(fee) FROM fees WHERE MONTH(paid) = 3;", "day or the month"),
        ("What is the total toll?", "SELECT SUM(toll) FROM tolls;", "mix $ and €"),
    ],
)
def test_ambiguous_dates_and_mixed_currencies_are_not_added_up(request, writer, question, query, cause):
    answer = request.getfixturevalue(writer)(question, query)
    assert answer.declined
    assert cause in answer.notices[0]


@pytest.mark.parametrize(
    ("question", "query", "cause"),
    [
        ("How many orders came in 2019?", "SELECT COUNT(*) FROM orders WHERE YEAR(placed) = 2019;", "2023-01-15"),
        ("How many orders did Globex place?", "SELECT COUNT(*) FROM orders WHERE customer = 'Globex';", "'Globex'"),
        ("What is the total discount?", "NONE", "quantity; amount"),
    ],
)
def test_what_the_table_lacks_is_declined_with_the_cause(built_in, question, query, cause):
    answer = built_in(question, query, "orders.csv")
    assert answer.declined
    assert cause in answer.notices[0]


def test_a_query_under_the_line_for_declining_is_not_shown(built_in, open_quoth, shelf_home):
    assert rows(built_in(*IN_OSLO)) == [[150]]
    answer = open_quoth(home=shelf_home, answer={"decline_below": 1}).ask(IN_OSLO[0])
    assert (answer.declined, answer.computations) == (True, [])
    assert "part; warehouse; quantity" in answer.notices[0]


@pytest.mark.parametrize(
    "reply",
    [
        "SELECT SUM(price) FROM orders;",
        "SELECT SUM(amount) FROM orders UNION SELECT load_extension('x');",
        "SELECT SUM(amount) FROM read_csv('orders.csv');",
        "ATTACH 'other.db' AS other;",
        "SELECT 1300.5",
        "The total is $1,300.50 [1].",
        "NONE",
    ],
)
def test_a_reply_that_reads_no_table_is_declined(by_llm, reply):
    answer = by_llm("What is the total amount of the orders?", reply)
    assert (answer.declined, answer.computations) == (True, [])
    assert answer.notices


@pytest.mark.parametrize(
    ("first", "told"),
    [
        ("SELECT SUM(amount) FROM orders WHERE customer = 'Akme'", "The nearest: 'Acme'"),
        ("SELECT SUM(price) FROM orders WHERE customer = 'Acme'", '"price" not found'),
        ("SELECT SUM(amount) FROM ordres", "The nearest are: orders"),
        ("SELECT SUM(amount FROM orders", "not valid SQL"),
    ],
)
def test_an_llm_hears_what_is_wrong_and_tries_again(by_llm, llm, first, told):
    second = "SELECT SUM(amount) FROM orders WHERE customer = 'Acme'"
    answer = by_llm("What is the total amount of Acme's orders?", first, f"Here it is:\n```sql\n{second}\n```")
    assert (rows(answer), answer.computations[0].query) == ([[1400.5]], second)
    _, again = llm.requests
    assert again["messages"][-2] == {"role": "assistant", "content": first}
    assert told in again["messages"][-1]["content"]


def test_an_llm_joins_and_ranks_as_it_likes_and_is_sent_no_rows(by_llm, llm):
    query = (
        "WITH each AS (SELECT country, SUM(sold) AS sold FROM sales JOIN buyers USING (buyer) GROUP BY ALL) "
        "SELECT country, sold / SUM(sold) OVER () AS share FROM each ORDER BY share DESC"
    )
    assert rows(by_llm("What share of all sales goes to each country?", query)) == [["Norway", 0.75], ["Peru", 0.25]]
    assert rows(by_llm(*IN_OSLO)) == [[150]]
    assert len(set(re.findall(r"P-\d+", llm.prompt()))) <= 1


def test_a_failing_llm_leaves_no_figure(by_llm):
    answer = by_llm(IN_OSLO[0], Reply("No such model.", status=404))
    assert (answer.complete, answer.sentences) == (False, [])


def test_a_long_list_says_how_many_there_are_and_its_citation_opens_them(built_in):
    answer = built_in("Which parts have a quantity over 150?", "SELECT part FROM stock WHERE quantity > 150;")
    parts = [f"P-{number}" for number in range(51, 301)]
    assert [row[0] for row in rows(answer)] == opened(built_in.quoth, answer.cited[0]) == parts
    assert ("P-51" in answer.text, "250" in answer.text, "P-120" in answer.text) == (True, True, False)


def test_a_citation_opens_only_the_rows_that_were_read(built_in):
    [citation] = built_in(*IN_OSLO).cited
    assert citation.place == "150 rows in rows 2-300"
    assert opened(built_in.quoth, citation) == [f"P-{number}" for number in range(1, 301, 2)]


def test_a_named_value_finds_the_long_table_of_a_pdf_and_not_its_summary(scripted, quoth, docs):
    firms = [[f"Firm {number}", "Fresno", str(number)] for number in range(1, 151)]
    firms[97] = ["Zephyr Looms", "Modesto", "731"]
    summary = [["month", "notices", "employees"], ["July", "70", "5100"], ["August", "80", "6858"]]
    grid = {"repeatRows": 1, "colWidths": 120, "style": [("GRID", (0, 0), (-1, -1), 0.5, "black")]}
    title = Paragraph("Summary of employees laid off", getSampleStyleSheet()["Heading1"])
    long = LongTable([["company", "city", "employees"], *firms], **grid)
    SimpleDocTemplate(str(docs / "layoffs.pdf")).build([long, PageBreak(), title, LongTable(summary, **grid)])
    quoth.ingest(docs)
    scripted.query = "SELECT employees FROM layoffs_1 WHERE company = 'Zephyr Looms';"
    answer = quoth.ask("How many employees were laid off at Zephyr Looms?")
    assert (rows(answer), answer.cited[0].page) == ([[731]], 3)


def test_tables_follow_sync_and_filters_and_leave_memory_on_removal(scripted, quoth, docs):
    question, scripted.query = IN_OSLO
    quoth.ingest(write(docs, {"stock.csv": stock(), "lunch.txt": "Lunch is served at noon."}))
    assert rows(quoth.ask(question)) == [[150]]
    quoth.ingest(write(docs, {"stock.csv": stock(100)}))
    answer = quoth.ask(question)
    assert rows(answer) == [[50]]
    assert not quoth.ask(question, Filters(sources=["lunch.txt"])).computations
    loaded = weakref.ref(Tables(quoth.scope())["stock"].parts[0])
    quoth.remove("docs/stock.csv")
    gc.collect()
    assert (loaded(), rows(answer)) == (None, [[50]])
    assert not quoth.ask(question).computations


def test_a_follow_up_is_computed_as_it_was_rewritten(scripted, quoth, docs):
    quoth.ingest(write(docs, {"stock.csv": stock(101)}))
    question, scripted.query = IN_OSLO
    first = quoth.ask(question)
    assert rows(first) == [[51]]
    scripted.reply, scripted.query = (each.replace("Oslo", "Lyon") for each in IN_OSLO)
    second = quoth.ask("and in Lyon?", history=[Turn.of(first)])
    assert (second.standalone, rows(second)) == (scripted.reply, [[50]])


def test_stop_ends_a_long_query(by_llm, llm):
    assert rows(by_llm(*IN_OSLO)) == [[150]]
    children, stop, shown = psutil.Process().children(), threading.Event(), []
    workers = {each: each.cpu_times().user for each in children if "answering.tables.worker" in each.cmdline()}
    llm.say("SELECT SUM(hash(range)) FROM stock, range(10000000000000)")
    asking = in_background(lambda: shown.extend(by_llm.quoth.stream(IN_OSLO[0], stop=stop)))
    while not (busy := [each for each in workers if each.cpu_times().user > workers[each] + 0.5]):
        asking.join(0.02)
        assert asking.is_alive()
    stop.set()
    asking.join()
    busy[0].wait(engine.SECONDS / 2)
    assert (shown[-1].sentences, len(llm.requests)) == ([], 2)
    assert rows(by_llm(*IN_OSLO)) == [[150]]


def test_the_command_line_computes_and_says_that_quoting_cannot(llm, shelf_home, monkeypatch):
    monkeypatch.setenv("QUOTH_HOME", str(shelf_home))
    llm.say(query := "SELECT warehouse, COUNT(*) AS parts FROM stock GROUP BY ALL ORDER BY ALL")
    shown = run("ask", "How many parts are in each warehouse?").stdout
    assert re.search(r"^\| Lyon +\| 150 +\|\n\| Oslo +\| 150 +\|$", shown, re.MULTILINE)
    assert f"The query: {query}" in shown
    quoted = run_json("ask", IN_OSLO[0], "--quote")
    assert (quoted["declined"], quoted["computations"]) == (True, [])
    assert "needs a language model" in quoted["notices"][0]
