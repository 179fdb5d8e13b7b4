"""qdrant-client's local mode behind Qdrant's HTTP paths on loopback, with faults that a test orders."""

import json
import re
import threading
import warnings
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

from pydantic_core import to_json
from qdrant_client import models
from qdrant_client.local.qdrant_local import QdrantLocal

WRITE = r"PUT /collections/[^/]+/points"
SEARCH = r"POST /collections/[^/]+/points/query"


@dataclass
class Request:
    line: str  # the method and the path
    query: str
    body: dict
    size: int


@dataclass
class Fault:
    line: str  # a pattern
    kind: int | str  # a status, "silence", "drop" (after half of the points), "unfinished" or "html"
    times: int
    after: int  # requests that go well first
    headers: dict


class QdrantStandIn(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.local = QdrantLocal(":memory:")
        self.version, self.key = "1.19.0", None
        self.requests, self.fault = [], None
        self.lock, self.closed = threading.Lock(), threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def fail(self, line, kind, times=1000, after=0, headers=None):
        self.fault = Fault(line, kind, times, after, headers or {})

    def received(self, line):
        return [request for request in self.requests if re.fullmatch(line, request.line)]

    def aliases(self):
        return {alias.alias_name.partition("-")[2]: alias.collection_name for alias in self.local.get_aliases().aliases}

    def server_close(self):
        self.closed.set()
        self.shutdown()
        super().server_close()

    def due_fault(self, request):
        with self.lock:
            self.requests.append(request)
            if (fault := self.fault) and fault.times and re.fullmatch(fault.line, request.line):
                fault.after -= 1
                if fault.after < 0:
                    fault.times -= 1
                    return fault
        return None

    def perform(self, request):
        """Bodies are checked by the client's own models, which are generated from Qdrant's OpenAPI file."""
        method, path = request.line.split(" ", 1)
        with self.lock, warnings.catch_warnings(action="ignore"):
            return self._perform(method, [unquote(part) for part in path.split("/")[1:]], request.body)

    def _perform(self, method, path, body):
        local = self.local
        match method, *path:
            case "GET", "aliases":
                return local.get_aliases()
            case "GET", "collections":
                return local.get_collections()
            case "POST", "collections", "aliases":
                return local.update_collection_aliases(models.ChangeAliasesOperation(**body).actions)
            case "GET", "collections", name, "exists":
                return {"exists": local.collection_exists(name)}
            case "PUT", "collections", name:
                wanted = models.CreateCollection(**body)
                return local.create_collection(name, wanted.vectors, wanted.sparse_vectors)
            case "DELETE", "collections", name:
                return local.delete_collection(name)
            case _, "collections", name, *_ if not local.collection_exists(name):
                raise FileNotFoundError(name)
            case "PUT", "collections", name, "index":
                wanted = models.CreateFieldIndex(**body)
                return local.create_payload_index(name, wanted.field_name, wanted.field_schema)
            case "PUT", "collections", name, "points":
                wanted = models.PointsList(**body)
                return local.upsert(name, wanted.points, update_mode=wanted.update_mode)
            case "POST", "collections", name, "points":
                return local.retrieve(name, models.PointRequest(**body).ids)
            case "POST", "collections", name, "points", "delete":
                return local.delete(name, models.PointIdsList(**body))
            case "POST", "collections", name, "points", "count":
                return local.count(name, models.CountRequest(**body).filter)
            case "POST", "collections", name, "points", "query":
                asked = models.QueryRequest(**body)
                return local.query_points(
                    name,
                    asked.query,
                    asked.using,
                    query_filter=asked.filter,
                    search_params=asked.params,
                    limit=asked.limit,
                )
        raise FileNotFoundError(path)


class _Handler(BaseHTTPRequestHandler):
    def _handle(self):
        server, (path, _, query) = self.server, self.path.partition("?")
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(f"{self.command} {path}", query, json.loads(data or "{}"), len(data))
        if fault := server.due_fault(request):
            self._misbehave(fault, request)
        elif path == "/":
            self._send(200, {"title": "qdrant - vector search engine", "version": server.version})
        elif server.key != self.headers["api-key"]:
            self._send(401, {"status": {"error": f"Invalid API key {self.headers['api-key']}"}})
        else:
            try:
                self._send(200, {"result": server.perform(request), "status": "ok"})
            except FileNotFoundError as error:
                self._send(404, {"status": {"error": f"Not found: {error}"}})

    do_GET = do_PUT = do_POST = do_DELETE = _handle

    def _misbehave(self, fault, request):
        if fault.kind == "silence":
            self.server.closed.wait()
        elif fault.kind == "drop":
            points = request.body["points"]
            half = request.body | {"points": points[: len(points) // 2]}
            self.server.perform(Request(request.line, request.query, half, request.size))
        elif fault.kind == "unfinished":
            self._send(200, {"result": {"status": "wait_timeout"}, "status": "ok"})
        elif fault.kind == "html":
            self._send(200, b"<html>Welcome</html>")
        else:
            self._send(fault.kind, {"status": {"error": f"No luck for {self.headers['api-key']}"}}, fault.headers)

    def _send(self, status, value, headers=None):
        self.send_response(status)
        for name, header in (headers or {}).items():
            self.send_header(name, header)
        self.end_headers()
        self.wfile.write(value if isinstance(value, bytes) else to_json(value))

    def log_message(self, *_):
        pass
