"""A computed answer in the chat."""

import csv
import io

import httpx2
import pytest
from playwright.sync_api import expect

from answering.answer import Answer, Computation
from app.web.computed import chart
from quoth.conversations import Conversations
from tests.support.commands import serving
from tests.support.files import write
from tests.web.steps import ask, download

SALES = "buyer,sold\n=1+1,30\n<b>Alder</b>,10\nBeech,5\nCedar,1\nBeech,15\n"
RANKING = "SELECT buyer, SUM(sold) AS total FROM sales WHERE sold > 1 GROUP BY buyer ORDER BY total DESC"


def read(data):
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"))))


def test_a_ranking_is_a_table_and_a_chart_that_downloads_and_opens_its_rows(llm, quoth, docs, open_tab):
    quoth.ingest(write(docs, {"sales.csv": SALES}))
    llm.say("SELECT range, sold FROM sales, range(300)", RANKING)
    chats = Conversations(quoth)
    list(chats.ask(chat := chats.begin("Many"), "What is the total sold, 300 times over?"))
    with serving() as address:
        tab = open_tab(address, viewport={"width": 390, "height": 800})
        reply = ask(tab, "What is the total sold to each buyer?")
        expect(reply.locator("th, td")).to_have_text(
            ["buyer", "total", "=1+1", "30", "Beech", "20", "<b>Alder</b>", "10"]
        )
        expect(reply.get_by_role("columnheader", name="total")).to_be_visible()
        expect(tab.get_by_test_id("stVegaLiteChart")).to_contain_text("<b>Alder</b>")

        expect(tab.get_by_text(RANKING)).to_be_hidden()
        tab.get_by_text("Show the query").click()
        expect(tab.get_by_text(RANKING)).to_be_visible()
        rows = read(download(tab, "CSV", "What-is-the-total-sold-to-each-buyer.csv"))
        assert rows == [["buyer", "total"], ["'=1+1", "30"], ["Beech", "20"], ["<b>Alder</b>", "10"]]

        tab.locator(".q-card").click()
        expect(tab.locator(".q-source td:nth-child(2)")).to_have_text(["=1+1", "<b>Alder</b>", "Beech", "Beech"])

        [(exchange, long)] = chats.exchanges(chat).items()
        query = {"collection": "default", "chat": chat, "exchange": exchange}
        whole = read(httpx2.get(f"{address}/downloads/rows.csv", params=query, timeout=120).content)
        assert (long.computations[0].is_cut, len(whole)) == (True, 1 + 1500)


@pytest.mark.parametrize(
    ("rows", "points"),
    [
        ([[2024, 3], [2022, 1], [2021, None], [2023, 2.5]], [("2022", 1), ("2023", 2.5), ("2024", 3)]),
        ([["2024-01-01", 3], ["2024-01-01", 1], ["2024-01-02", 2], ["2024-01-03", 2]], None),
        ([[2022, 1], [2023, 2]], None),
        ([[2022, "a"], [2023, "b"], [2024, "c"]], None),
    ],
)
def test_a_series_has_one_figure_for_each_of_several_times(rows, points):
    draw = chart(Answer(computations=[Computation(query="", columns=["when", "sold"], rows=rows)]))
    assert (draw and draw.args[0]) == points
