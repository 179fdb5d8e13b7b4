"""An OpenAI-compatible server on loopback that says what a test tells it to."""

import json
import select
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Reply:
    text: str = ""
    status: int = 200
    finish_reason: str | None = "stop"
    piece: int = 7  # characters a chunk
    prompt_tokens: int = 100
    spent_tokens: int = 0  # on the text and on hidden reasoning, if that is told
    stall: float = 0  # seconds of silence after the text
    events: list | None = None  # the stream's chunks as they are sent, in place of the text
    error: dict | None = None  # further fields of a refusal
    pings: bool = False  # comments fill the silence


class ScriptedServer(ThreadingHTTPServer):
    """Replies are used in order and the last one repeats. One may be a function of the request's body.

    A list is a reply of the embeddings endpoint.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.replies = ["No script."]
        self.requests = []
        self.keys = []
        self.heads = []  # the path and the headers of each request
        self.omits_index_zero = False  # as Gemini does
        self.hung_up = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def say(self, *replies):
        self.replies = list(replies)

    def prompt(self, number=-1):
        return "\n".join(message["content"] for message in self.requests[number]["messages"])

    def server_close(self):
        self.shutdown()
        super().server_close()

    def handle_error(self, *_):
        """Clients that time out hang up."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(body)
        self.server.keys.append(self.headers["Authorization"])
        self.server.heads.append((self.path, self.headers))
        reply = self.server.replies.pop(0) if len(self.server.replies) > 1 else self.server.replies[0]
        reply = reply(body) if callable(reply) else reply
        if isinstance(reply, list):
            self._vectors(reply)
            return
        reply = Reply(reply) if isinstance(reply, str) else reply
        streamed = body.get("stream") and reply.status == 200
        self.send_response(reply.status)
        self.send_header("Content-Type", "text/event-stream" if streamed else "application/json")
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        usage = {"prompt_tokens": reply.prompt_tokens, "completion_tokens": 1, "total_tokens": 1}
        usage |= {"total_tokens": reply.prompt_tokens + reply.spent_tokens} if reply.spent_tokens else {}
        base = {"id": "1", "created": 1, "model": body["model"]}
        if reply.status != 200:
            self.wfile.write(json.dumps({"error": {"message": reply.text} | (reply.error or {})}).encode())
        elif not streamed:
            message = {"role": "assistant", "content": reply.text}
            choice = {"index": 0, "message": message, "finish_reason": reply.finish_reason}
            self.wfile.write(json.dumps(base | {"choices": [choice], "usage": usage}).encode())
        elif reply.events is not None:
            for event in reply.events:
                self._event(event)
        else:
            for at in range(0, len(reply.text), reply.piece):
                self._event(base | {"choices": [{"index": 0, "delta": {"content": reply.text[at : at + reply.piece]}}]})
            self._stall(reply)
            if reply.finish_reason:
                self._event(base | {"choices": [{"index": 0, "delta": {}, "finish_reason": reply.finish_reason}]})
                self._event(base | {"choices": [], "usage": usage})
                self.wfile.write(b"data: [DONE]\n\n")

    def _stall(self, reply):
        deadline = time.monotonic() + reply.stall
        while time.monotonic() < deadline:
            if select.select([self.connection], [], [], 0.1)[0]:
                self.server.hung_up.set()
                raise ConnectionError
            self.wfile.write(b": keep-alive\n\n" * reply.pings)

    def _vectors(self, vectors):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        data = [{"index": index, "embedding": vector} for index, vector in enumerate(vectors)]
        if self.server.omits_index_zero and data:
            del data[0]["index"]
        self.wfile.write(json.dumps({"data": data if self.server.omits_index_zero else data[::-1]}).encode())

    def _event(self, value):
        self.wfile.write(f"data: {json.dumps(value)}\n\n".encode())

    def log_message(self, *_):
        pass
