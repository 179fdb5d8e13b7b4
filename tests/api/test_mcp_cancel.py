"""A call that the client gives up does not work on."""

import anyio
import pytest
from mcp import Client

from app.mcp_server import build
from tests.support.files import write
from tests.support.llm_server import Reply

QUESTION = {"question": "What colour is the pump?"}


async def cancel_when(client, has_begun):
    async def ask():
        pytest.fail(f"It has ended by itself: {await client.call_tool('ask', QUESTION)}")

    async with anyio.create_task_group() as calls:
        calls.start_soon(ask)
        await wait_until(has_begun)
        calls.cancel_scope.cancel()


async def wait_until(holds):
    with anyio.fail_after(60):
        while not holds():
            await anyio.sleep(0.01)


def test_the_built_in_model_is_free_for_the_next_question(scripted, quoth, docs, models):
    quoth.ingest(write(docs, {"pump.txt": "The pump is blue."}))
    quoth.prepare()
    scripted.may_write.clear()

    def takes_its_turn():
        with models.built_in("scripted").turn() as model:
            return model is scripted

    async def converse():
        async with Client(build(quoth)) as client:
            try:
                await cancel_when(client, lambda: scripted.prompts)
                with anyio.fail_after(60):
                    assert await anyio.to_thread.run_sync(takes_its_turn, abandon_on_cancel=True)
            finally:
                scripted.may_write.set()
            assert "The pump is blue." in (await client.call_tool("ask", QUESTION)).structured_content["answer"]

    anyio.run(converse)


def test_an_llm_is_hung_up_on(llm, quoth, docs):
    quoth.ingest(write(docs, {"pump.txt": "The pump is blue."}))
    quoth.prepare()
    llm.say(Reply("The", stall=120))

    async def converse():
        async with Client(build(quoth)) as client:
            await cancel_when(client, lambda: llm.requests)
            await wait_until(llm.hung_up.is_set)

    anyio.run(converse)
    assert len(llm.requests) == 1
