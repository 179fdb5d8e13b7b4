"""Questions about whole tables. The model's query is scripted, and all else is real."""

import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from reportlab.platypus import LongTable, SimpleDocTemplate

from answering.gather import gather
from answering.tables import prompt
from answering.tables.finding import tables_for
from answering.tables.form import query_form
from quoth import Filters, Turn
from quoth.originals import with_context
from tests.support.commands import run_json
from tests.support.files import write
from tests.support.tables import ORDERS, stock

IN_OSLO = "How many parts are in the Oslo warehouse?", "SELECT COUNT(*) FROM t WHERE warehouse = 'Oslo';"


@pytest.fixture
def orders(scripted, quoth, docs):
    quoth.ingest(write(docs, {"orders.csv": ORDERS}))

    def ask(question, query):
        scripted.query = query
        return quoth.ask(question)

    return ask


@pytest.fixture
def by_llm(llm, quoth, docs):
    """No form holds an LLM on a server back, so the checks of a plan are tried with one."""
    quoth.ingest(write(docs, {"orders.csv": ORDERS}))

    def ask(question, query, opinion="Yes"):
        llm.say(lambda body: opinion if "Reply Yes or No" in body["messages"][-1]["content"] else query)
        return quoth.ask(question)

    return ask


def words(answer):
    return " ".join(sentence.text for sentence in answer.sentences)


def test_a_total_says_what_was_done_and_left_out_and_cites_its_rows(orders):
    answer = orders("What is the total amount in 2024?", "SELECT SUM(amount) FROM t WHERE YEAR(placed) = 2024;")
    assert words(answer) == (
        "Sum of amount over the 3 rows dated 2024: $550. 1 cell of amount was left out as not a number. "
        "1 row of totals was left out."
    )
    assert {sentence.verdict for sentence in answer.sentences} == {"computed"}
    assert re.findall(r"A\d", answer.cited[0].text) == ["A4", "A5", "A6"]


@pytest.mark.parametrize(
    ("question", "query", "expected"),
    [
        ("What is the total quantity?", "SELECT SUM(quantity) FROM t;", "over the 6 rows: 24."),
        ("How many orders did Acme place?", "SELECT COUNT(*) FROM t WHERE customer = 'Acme';", "is Acme: 3."),
        ("Average quantity in the South?", "SELECT AVG(quantity) FROM t WHERE region = 'South';", "South: 4."),
        ("What is the median quantity?", "SELECT MEDIAN(quantity) FROM t;", "rows: 3.5."),
        ("Which order has the highest amount?", "SELECT order FROM t ORDER BY amount DESC LIMIT 1;", "A2 ($1,200)"),
        ("Which orders have a quantity over 4?", "SELECT quantity FROM t WHERE quantity > 4;", ": A2 (5); A6 (9)."),
        ("How many orders came after 2023?", "SELECT COUNT(*) FROM t WHERE YEAR(placed) > 2023;", ": 3."),
        ("total quantity by region", "SELECT region, SUM(quantity) FROM t GROUP BY region;", "North (12); South (12)"),
        (
            "Which order had the most quantity?",
            "SELECT order FROM t GROUP BY order ORDER BY COUNT(*) DESC LIMIT 1;",
            "A6 (9)",
        ),
        ("average quantity per order", "SELECT order, AVG(quantity) FROM t GROUP BY order;", "over the 6 rows: 4."),
        ("quantity by customer", "SELECT customer, quantity FROM t;", "Acme (7); Birch (14); Corvid (3)"),
        ("How much did Acme spend?", "SELECT amount FROM t WHERE customer = 'Acme';", ": $1,400.5"),
        (
            "What percentage of orders are from Birch?",
            "SELECT COUNT(*) FROM t WHERE customer = 'Birch';",
            "33.33% of the 6",
        ),
        (
            "Which month had the most orders?",
            "SELECT MONTH(placed) FROM t GROUP BY MONTH(placed) ORDER BY COUNT(*) DESC LIMIT 1;",
            ": March 2023 (2).",
        ),
        (
            "Which customer has the largest amount?",
            "SELECT customer FROM t ORDER BY amount DESC LIMIT 1;",
            "Birch ($1,200). Customer with the highest sum of amount, among the 6 rows: Acme ($1,400.5",
        ),
        (
            "Who ordered the larger total quantity, Acme or Birch?",
            "SELECT customer, SUM(quantity) FROM t WHERE customer IN ('Acme', 'Birch') GROUP BY customer "
            "ORDER BY SUM(quantity) DESC LIMIT 1;",
            "Birch (14); Acme (7). Birch is higher by 7.",
        ),
    ],
)
def test_what_can_be_asked(orders, question, query, expected):
    assert expected in words(orders(question, query))


@pytest.mark.parametrize(
    ("question", "query"),
    [
        ("How many orders came in 2023?", "SELECT COUNT(*) FROM t WHERE placed >= '2023-01-01';"),
        ("How many orders came in 2023?", "SELECT COUNT(*) FROM t WHERE YEAR(placed) = 2024;"),
        ("What is the total amount?", "SELECT SUM(amount) FROM t WHERE quantity > 3;"),
        ("What is the total amount?", "SELECT SUM(price) FROM t;"),
        ("What is the average amount?", "SELECT SUM(amount) FROM t;"),
        ("What is the total amount for Acme?", "SELECT SUM(amount) FROM t;"),
        ("total amount in the south", "SELECT SUM(amount) FROM t;"),
        ("What is the total amount in March 2023?", "SELECT SUM(amount) FROM t WHERE YEAR(placed) = 2023;"),
        ("How many orders came in 2019?", "SELECT COUNT(*) FROM t WHERE YEAR(placed) = 2019;"),
        ("How many orders did globex place?", "SELECT COUNT(*) FROM t WHERE customer = 'Globex';"),
        ("Which order has waited the longest of all?", "SELECT customer FROM t ORDER BY placed DESC LIMIT 1;"),
        ("What is the total discount?", "SELECT COUNT(*) FROM t;"),
        ("What is the total amount?", "SELECT SUM(amount) FROM t UNION SELECT load_extension('x');"),
        ("What is the total amount?", "SELECT SUM(amount) FROM read_csv('orders.csv') JOIN t;"),
        ("What is the total amount?", "ATTACH 'other.db' AS other;"),
        ("What is the total amount?", "The total is $1,300.50 [1]."),
    ],
)
def test_a_plan_that_answers_another_question_is_declined(by_llm, question, query):
    answer = by_llm(question, query)
    assert answer.declined
    assert answer.notices


def test_a_condition_or_a_column_in_other_words_needs_the_models_yes(by_llm):
    shipping = "What is the total shipping cost?", "SELECT SUM(amount) FROM t;"
    assert "Try the names of its columns: order; placed" in by_llm(*shipping, "No").notices[0]
    assert "$2,550.5" in words(by_llm("What is the total revenue?", "SELECT SUM(amount) FROM t;"))
    unasked = "What is the total quantity?", "SELECT SUM(quantity) FROM t WHERE region = 'North';"
    assert "over the 6 rows: 24" in words(by_llm(*unasked, "No"))


def test_any_query_of_the_form_gives_an_answer_or_a_decline(orders, quoth):
    question = "Which of Acme and Birch had more than 2 in March 2023 or since Monday?"
    found = tables_for(gather(quoth.scope(), question))[0]
    form = query_form(prompt.shown_columns(found.table, found.mentions), found.mentions, found.context)

    @settings(derandomize=True, max_examples=40, deadline=None, database=None, suppress_health_check=list(HealthCheck))
    @given(st.from_regex(form.replace(r"(?:[^\s\S])", "(?:1)"), fullmatch=True))
    def holds(query):
        answer = orders(question, query)
        assert answer.declined or {sentence.verdict for sentence in answer.sentences} == {"computed"}

    holds()


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("3/4/2020,5\n5/6/2020,7\n", "day or the month first"),
        ("2020-03-04,$5\n2020-03-06,€7\n", "mix $ and €"),
    ],
)
def test_ambiguous_dates_and_mixed_currencies_are_not_added_up(scripted, quoth, docs, rows, cause):
    quoth.ingest(write(docs, {"fees.csv": f"paid,fee\n{rows}"}))
    scripted.query = "SELECT SUM(fee) FROM t WHERE MONTH(paid) = 3;"
    answer = quoth.ask("What is the total fee in March?")
    assert answer.declined
    assert cause in answer.notices[0]


def test_a_long_list_says_how_many_there_are_and_its_citation_opens_them(scripted, quoth, docs):
    quoth.ingest(write(docs, {"stock.csv": stock()}))
    scripted.query = "SELECT part FROM t WHERE quantity > 150;"
    answer = quoth.ask("Which parts have a quantity over 150?")
    assert "P-51 (153)" in answer.text
    assert "more, 250 in all" in answer.text
    assert "P-120" in "".join(line.text for line in with_context(quoth, answer.cited[0]).lines)


def test_a_table_that_runs_over_pages_is_one_table(scripted, quoth, docs):
    rows = [line.split(",") for line in stock(150).splitlines()]
    table = LongTable(rows, repeatRows=1, colWidths=120, style=[("GRID", (0, 0), (-1, -1), 0.5, "black")])
    SimpleDocTemplate(str(docs / "stock.pdf")).build([table])
    quoth.ingest(docs)
    scripted.query = "SELECT SUM(quantity) FROM t;"
    assert f"over the 150 rows: {3 * 150 * 151 // 2:,}." in quoth.ask("What is the total quantity?").text


def test_tables_follow_sync_filters_and_removal(scripted, quoth, docs):
    question, scripted.query = IN_OSLO
    quoth.ingest(write(docs, {"stock.csv": stock(), "lunch.txt": "Lunch is served at noon."}))
    assert "Oslo: 150." in quoth.ask(question).text
    quoth.ingest(write(docs, {"stock.csv": stock(100)}))
    assert "Oslo: 50." in quoth.ask(question).text
    assert "Oslo" not in quoth.ask(question, Filters(sources=["lunch.txt"])).text
    quoth.remove("docs/stock.csv")
    assert "Oslo" not in quoth.ask(question).text


def test_a_follow_up_is_computed_as_it_was_rewritten(scripted, quoth, docs):
    quoth.ingest(write(docs, {"stock.csv": stock(101)}))
    question, scripted.query = IN_OSLO
    first = quoth.ask(question)
    scripted.reply, scripted.query = (each.replace("Oslo", "Lyon") for each in IN_OSLO)
    assert "Lyon: 50." in quoth.ask("and in Lyon?", history=[Turn.of(first)]).text


def test_the_command_line_computes_and_says_that_quoting_cannot(llm, quoth, docs):
    quoth.ingest(write(docs, {"stock.csv": stock()}))
    llm.say(lambda body: "Yes" if "Yes or No" in body["messages"][-1]["content"] else IN_OSLO[1])
    assert run_json("ask", IN_OSLO[0])["answer"].startswith("Number of rows where warehouse is Oslo: 150.")
    assert "P-280" not in llm.prompt(0)
    quoted = run_json("ask", IN_OSLO[0], "--quote")
    assert quoted["declined"]
    assert "needs a language model" in quoted["notices"][0]
