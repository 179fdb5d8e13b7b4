"""Tables through the API."""

import json
import time
from dataclasses import asdict

import httpx2
import pytest
from markdown_it import MarkdownIt

from app.api import replies
from tests.support.files import write
from tests.support.tables import ORDERS, stock

TOTAL = "SELECT SUM(quantity) AS held FROM stock"


@pytest.fixture(scope="module")
def shop(running_site, tmp_path_factory):
    quoth = running_site.quoth.collection("shop")
    quoth.ingest(write(tmp_path_factory.mktemp("shop") / "docs", {"orders.csv": ORDERS, "stock.csv": stock()}))
    return quoth


def sql(site, query, token="reader", **body):
    return site.call("POST", "/api/sql", token, json={"query": query, "collection": "shop"} | body)


def test_a_reader_lists_and_queries_within_its_filters(site, shop):
    listing = site.call("GET", "/api/tables?collection=shop").json()
    assert listing == replies.Tables(**listing).model_dump() == {"tables": list(map(asdict, shop.tables()))}
    assert [each["name"] for each in listing["tables"]] == ["orders", "stock"]
    assert site.call("GET", "/api/tables?collection=shop&sources=st*").json()["tables"] == listing["tables"][1:]
    assert site.call("GET", "/api/tables").json() == {"tables": []}
    assert site.call("GET", "/api/tables?collection=none").status_code == 404

    assert sql(site, TOTAL).json() == {"columns": ["held"], "rows": [[135450]]}
    latest = replies.Rows(**sql(site, "SELECT MAX(placed), AVG(amount), 'nan'::DOUBLE FROM orders").json())
    assert (latest.rows, len(latest.notices)) == ([["2024-12-31", 510.1, None]], 1)
    for refused, words in [
        (sql(site, TOTAL, sources=["orders.csv"]), "There is no table stock. The nearest are: orders."),
        (sql(site, TOTAL, collection="default"), "There is no table stock. None is in view."),
        (sql(site, "DELETE FROM stock", "admin"), "Tables can only be read. Write one SELECT."),
    ]:
        assert refused.json() == {"error": {"message": words, "code": 422}}


def test_a_token_of_another_collection_sees_none_of_these_tables(site, shop):
    assert sql(site, TOTAL).status_code == 200  # so that the engine has held the table
    site.secrets["clerk"] = site.quoth.home.tokens.create("tables clerk", collections=["payroll"])
    assert sql(site, TOTAL, "clerk").status_code == 403
    assert site.call("GET", "/api/tables", "clerk").json() == {"tables": []}
    assert sql(site, TOTAL, "clerk", collection=None).status_code == 422
    assert sql(site, "SELECT view_name FROM duckdb_views() WHERE NOT internal", "clerk", collection=None).json() == {
        "columns": ["view_name"],
        "rows": [],
    }


def test_a_query_ends_when_its_caller_leaves(site, shop):
    def in_progress():
        """Any besides the request that asks."""
        return "quoth_requests_in_progress 1.0" not in site.call("GET", "/metrics").text

    body = {"query": "SELECT SUM(hash(range)) FROM range(10000000000000)", "collection": "shop"}
    bearer = {"Authorization": f"Bearer {site.secrets['reader']}"}
    with pytest.raises(httpx2.ReadTimeout):
        httpx2.post(f"{site.address}/api/sql", json=body, headers=bearer, timeout=httpx2.Timeout(60, read=1))
    while in_progress():
        time.sleep(0.05)
    assert 'quoth_requests_total{route="sql",status="499"} 1.0' in site.call("GET", "/metrics").text


def test_an_answer_holds_its_query_and_a_chat_client_is_shown_it_as_code(site, shop):
    query = "SELECT part, quantity * 2 * 1 AS twice, -- doubled\nrepeat('x', 200) AS note FROM stock"
    question = "What is twice the quantity of each part?"
    site.llm.say(query)
    answer = site.call("POST", "/api/ask", json={"question": question, "collection": "shop"}).json()
    [computed] = answer["computations"]
    assert (computed["query"], computed["rows"][-1][:2], computed["cut"]) == (query, ["P-300", 1800], False)

    body = {"model": "shop", "messages": [{"role": "user", "content": question}], "stream": True}
    *lines, _ = site.call("POST", "/v1/chat/completions", json=body).text.strip().split("\n\n")
    chunks = [json.loads(line.removeprefix("data: ")) for line in lines]
    text = "".join(chunk["choices"][0]["delta"].get("content", "") for chunk in chunks)
    tokens = MarkdownIt().enable("table").parse(text)
    assert [token.content for token in tokens if token.type == "fence"] == [f"{query}\n"]
    assert [token.type for token in tokens].count("table_open") == 1
    assert chunks[-1]["quoth"]["computations"] == [computed | {"rows": [], "cut": True}]
