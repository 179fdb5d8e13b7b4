"""Through the real MCP client, against a real `quoth mcp`."""

import os

import anyio
from mcp import Client, StdioServerParameters

from tests.support.commands import QUOTH
from tests.support.files import write, write_pdf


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
                ("search", "ask", "read_document"), True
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
