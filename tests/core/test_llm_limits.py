"""The limit on a reply's length, where a server finds it too large or a model spends it on reasoning."""

import pytest

from app.api.streams import released
from core.errors import LLMError
from core.models.llm import LLM
from core.settings import LLMSettings
from tests.support.files import write
from tests.support.llm_server import Reply

HELLO = [{"role": "user", "content": "Hello"}]
TOO_LARGE = [
    "max_tokens is too large",
    "max_tokens is too large: 1024. This model supports at most 300 completion tokens, whereas you provided 1024.",
    "'max_tokens' or 'max_completion_tokens' is too large: 1024. This model's maximum context length is 4096 tokens.",
    "A max_tokens of 1024 is not supported.",
]


@pytest.fixture
def client(llm):
    return LLM(LLMSettings(model="m", base_url=llm.url))


def limits(llm):
    return [body["max_tokens"] for body in llm.requests]


@pytest.mark.parametrize("refusal", TOO_LARGE)
def test_a_limit_that_is_too_large_is_lowered_for_that_call_alone(llm, client, refusal):
    llm.say(Reply(refusal, 400), Reply(refusal, 400), "Hi.")
    assert (client.text(HELLO), client.complete(HELLO), limits(llm)) == ("Hi.", "Hi.", [1024, 512, 256, 1024])


def test_a_prompt_that_leaves_no_room_fails_and_takes_no_limit_away(llm, client):
    llm.say(Reply(TOO_LARGE[2], 400))
    with pytest.raises(LLMError, match=r"maximum context length.*llm\.context_tokens"):
        client.text(HELLO)
    llm.say("Hi.")
    assert (client.text(HELLO), limits(llm)) == ("Hi.", [1024, 512, 256, 128, 64, 1024])


def test_a_reply_that_a_lowered_limit_cuts_points_to_the_window(llm, client):
    llm.say(Reply(TOO_LARGE[2], 400), Reply("word " * 512, finish_reason="length"))
    with pytest.raises(LLMError, match=r"only 512 tokens.*llm\.context_tokens"):
        client.text(HELLO)


@pytest.mark.parametrize("call", [LLM.text, LLM.complete])
@pytest.mark.parametrize(
    "cut",
    [
        Reply("It is", finish_reason="length", spent_tokens=1020),
        Reply("It is", finish_reason="MAX_TOKENS", spent_tokens=1024),
        Reply(f"<think>{'Hm. ' * 900}</think>It is", finish_reason="length", piece=500),
    ],
)
def test_a_reply_that_reasoning_has_crowded_out_is_asked_for_again(llm, client, call, cut):
    llm.say(cut, Reply(TOO_LARGE[0], 400), "Blue.")
    assert (call(client, HELLO), limits(llm)) == ("Blue.", [1024, 16_384, 8192])


@pytest.mark.parametrize(
    "cut",
    [
        Reply("word " * 1024, finish_reason="length", spent_tokens=1024, piece=500),
        Reply("The window is", finish_reason="length", spent_tokens=3),
    ],
)
def test_a_model_that_rambles_or_fills_its_window_gets_no_more(llm, client, cut):
    llm.say(cut, "Hi.")
    with pytest.raises(LLMError, match="length limit"):
        client.text(HELLO)
    assert (client.text(HELLO), limits(llm)) == ("Hi.", [1024, 1024])


@pytest.mark.parametrize("begun", ["The pump has the", "The pump is blue. [1] Its weight is ab"])
def test_an_answer_that_begins_anew_is_whole_and_says_nothing_twice(llm, quoth, docs, begun):
    quoth.ingest(write(docs, {"pump.txt": "The pump is blue. The pump weighs 4 kg."}))
    cut = Reply(begun, finish_reason="length", spent_tokens=1020)
    llm.say(lambda body: cut if body["max_tokens"] == 1024 else "The pump weighs 4 kg. [1] The pump is blue. [1]")
    states = list(released(quoth.stream("What are the pump's colour and weight?")))
    sent, last = [answer.sentences[at].text for answer, new in states for at in new], states[-1][0]
    assert sent == [each.text for each in last.sentences]
    assert (sorted(sent), last.problem) == (["The pump is blue.", "The pump weighs 4 kg."], "")
