"""The client, against the replies that real servers send."""

import socketserver
import threading

import pytest

from app.wording import describe_writer
from core.background import in_background, until
from core.errors import LLMError
from core.models.llm import LLM
from core.settings import LLMSettings
from tests.support.llm_server import Reply

HELLO = [{"role": "user", "content": "Hello"}]


@pytest.fixture
def ask(llm):
    def reply(messages=HELLO, **settings):
        return "".join(LLM(LLMSettings(**{"model": "m", "base_url": llm.url} | settings)).stream(messages))

    return reply


def chunk(content, finish_reason=None):
    return {"choices": [{"delta": {"content": content}, "finish_reason": finish_reason}]}


@pytest.mark.parametrize("section", ["llm", "judge"])
def test_a_models_name_alone_sends_nothing(section, monkeypatch):
    monkeypatch.setattr("core.models.llm.exchange", lambda *_: pytest.fail("a request was made"))
    with pytest.raises(LLMError, match=f"nothing is sent. Set {section}.base_url"):
        LLM(LLMSettings(model="llama3.2"), section).complete(HELLO)


def test_a_judge_counts_among_the_places_that_text_goes_to(open_quoth):
    said = describe_writer(open_quoth(judge={"model": "m", "base_url": "https://judge.example.com/v1"}))
    assert ("sent to judge.example.com" in said, "Nothing leaves" in said) == (True, False)


def test_an_azure_address_keeps_its_query_and_gets_none_of_openais_ids(llm, ask, monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "org-1")
    monkeypatch.setenv("OPENAI_PROJECT_ID", "proj-1")
    ask(base_url=f"{llm.url}/deployments/m/chat/completions?api-version=2024-10-21", api_key="k")
    [(path, headers)] = llm.heads
    assert (path, headers["api-key"]) == ("/v1/deployments/m/chat/completions?api-version=2024-10-21", "k")
    assert not [name for name in headers if name.lower().startswith("openai-")]


def test_refusals_are_remembered_and_a_reply_need_not_be_streamed(llm, ask):
    unverified = Reply("Your organization must be verified to stream this model.", 400, error={"param": "stream"})
    renamed = "Unsupported parameter: 'max_tokens' is not supported. Use 'max_completion_tokens' instead."
    llm.say(Reply(renamed, 400), unverified, "Hi.")
    assert [ask(reasoning_effort="low", temperature=1) for _ in range(2)] == ["Hi."] * 2
    assert len(llm.requests) == 4
    wanted = {"temperature": 1, "reasoning_effort": "low", "max_completion_tokens": 16_384}
    assert llm.requests[-1] == {"model": "m", "messages": HELLO} | wanted


@pytest.mark.parametrize("reasoning", ["", "<think>Let me see"])
def test_a_model_that_spends_its_tokens_on_reasoning_gets_more(llm, ask, reasoning):
    llm.say(lambda body: Reply(reasoning, finish_reason="length") if body["max_tokens"] == 1024 else "Hi.")
    assert (ask().endswith("Hi."), ask(), len(llm.requests)) == (True, "Hi.", 3)
    with pytest.raises(LLMError, match="length limit"):
        ask(max_tokens=1024)


@pytest.mark.parametrize("reason", ["error", "abort", "content_filter: RECITATION", "tool_calls"])
def test_only_a_normal_end_is_one(llm, ask, reason):
    llm.say(Reply("Hi", finish_reason=reason))
    with pytest.raises(LLMError, match=r"broke off|content filter"):
        ask()


def test_odd_chunks_are_read(llm, ask):
    parts = [{"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}, {"type": "text", "text": "Hi "}]
    usage = {"choices": None, "usage": {"prompt_tokens": "12"}}
    llm.say(Reply(events=[None, chunk(parts), chunk("\ud83d"), chunk("\ude00"), chunk(None, "stop"), usage]))
    assert ask() == "Hi 😀"
    llm.say(Reply(events=[{"choices": "none"}]))
    with pytest.raises(LLMError, match="did not send a chat completion"):
        ask()


def test_a_prompt_that_was_cut_to_half_the_window_is_noticed(llm, ask):
    llm.say(Reply("Hi.", prompt_tokens=2050))
    assert ask([{"role": "user", "content": "word " * 1900}]) == "Hi."
    with pytest.raises(LLMError, match="read only 2050 tokens"):
        ask([{"role": "user", "content": "word " * 5000}])


def test_a_judge_is_not_sent_what_its_window_cannot_hold(llm):
    judge = LLM(LLMSettings(model="m", base_url=llm.url, context_tokens=512), "judge")
    with pytest.raises(LLMError, match=r"Raise judge\.context_tokens"):
        judge.complete([{"role": "user", "content": "word " * 1000}])
    assert not llm.requests


def test_comments_do_not_put_off_the_time_out(llm, ask):
    llm.say(Reply("Hi", stall=60, pings=True))
    with pytest.raises(LLMError, match="silent for 1 seconds"):
        ask(timeout=1)


def test_stop_hangs_up_on_a_silent_server(llm):
    llm.say(Reply("Hi", stall=120))
    stop = threading.Event()
    for _ in until(stop, LLM(LLMSettings(model="m", base_url=llm.url)).stream(HELLO)):
        stop.set()
    assert llm.hung_up.wait(60)


def test_a_socks_proxy_is_tried_for_another_host(ask, monkeypatch):
    greetings = []

    class Proxy(socketserver.BaseRequestHandler):
        def handle(self):
            greetings.append(self.request.recv(16))

    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    with socketserver.TCPServer(("127.0.0.1", 0), Proxy) as proxy:
        monkeypatch.setenv("http_proxy", f"socks5://127.0.0.1:{proxy.server_address[1]}")
        monkeypatch.setattr("core.models.llm_transport._RETRIES", 0)
        in_background(proxy.handle_request)
        with pytest.raises(LLMError, match="Cannot reach"):
            ask(base_url="http://llm.invalid/v1")
    assert greetings[0][0] == 5
