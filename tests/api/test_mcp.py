"""Through the real MCP client, against a real `quoth mcp`."""

import os
from dataclasses import asdict

import anyio
from mcp import Client, StdioServerParameters

from tests.support.commands import QUOTH
from tests.support.files import write, write_pdf
from tests.support.tables import stock


def test_a_client_searches_asks_and_reads(quoth, docs, tmp_path):
    write_pdf(docs / "hose.pdf", "The hose is green.", "The hose is 3 m long.")
    long_word = "x" * 50
    quoth.ingest(write(docs, {"pump.txt": "The pump is blue.", "long.txt": f"{long_word}\n\n" * 400}))
    private = write(tmp_path, {"private.txt": "The safe opens with 4711."}) / "private.txt"

    async def converse():
        async with Client(StdioServerParameters(command=QUOTH, args=["mcp"], env=dict(os.environ))) as client:

            async def call(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                return result.content[0].text if result.is_error else result.structured_content

            tools = (await client.list_tools()).tools
            assert {tool.name: tool.annotations.read_only_hint for tool in tools} == dict.fromkeys(
                ("search", "ask", "read_document", "list_tables", "query_tables"), True
            )
            assert (await call("search", query="pump", k=1))["hits"] == quoth.search("pump", k=1).to_json()["hits"]
            assert (await call("ask", question="What colour is the pump?"))["answer"] == "The pump is blue. [1]"
            assert "has 2 pages" in (await call("ask", question="How many pages has hose.pdf?"))["answer"]
            assert (await call("read_document", source="docs/hose.pdf", page=2))["text"] == "The hose is 3 m long."
            first = await call("read_document", source="docs/long.txt")
            last = await call("read_document", source="docs/long.txt", offset=first["next_offset"])
            assert ((first["text"] + last["text"]).split(), last["next_offset"]) == ([long_word] * 400, None)
            assert "No document has that source" in await call("read_document", source=str(private))
            assert "The question is empty" in await call("search", query=" ")

    anyio.run(converse)


def test_a_client_lists_tables_and_queries_them_in_parts_that_it_can_take(quoth, docs):
    wide = {f"wide-{n}.csv": ",".join(f"c{n}x{at}" for at in range(150)) + "\n" + "1," * 149 + "1" for n in range(3)}
    quoth.ingest(write(docs, {"stock.csv": stock(), **wide}))

    async def converse():
        async with Client(StdioServerParameters(command=QUOTH, args=["mcp"], env=dict(os.environ))) as client:

            async def call(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                return result.content[0].text if result.is_error else result.structured_content

            first = await call("list_tables")
            last = await call("list_tables", offset=first["next_offset"])
            assert (first["tables"] + last["tables"], last["next_offset"]) == (list(map(asdict, quoth.tables())), None)
            assert [each["name"] for each in (await call("list_tables", sources=["stock.csv"]))["tables"]] == ["stock"]

            total = "SELECT SUM(quantity) AS held FROM stock"
            assert await call("query_tables", sql=total) == {"columns": ["held"], "rows": [[135450]]}
            assert "no table stock" in await call("query_tables", sql=total, sources=["wide-*"])
            assert "Tables can only be read" in await call("query_tables", sql="DELETE FROM stock")
            for sql, count in {"FROM stock": 200, "SELECT repeat('x', 6000) FROM stock": 3}.items():
                cut = await call("query_tables", sql=sql)
                assert (len(cut["rows"]), cut["notices"]) == (count, [f"The result is cut off after {count} rows."])

    anyio.run(converse)
