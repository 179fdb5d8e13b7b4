"""A web site on loopback that answers conditional requests, and keeps note of each request."""

import hashlib
import mimetypes
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Answer:
    status: int = 200
    body: bytes = b""
    headers: dict = field(default_factory=dict)
    drips: bool = False


class Site(ThreadingHTTPServer):
    """A page is its text or bytes, a status, ("redirect", address), an `Answer`, or a function giving one."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.delay, self.closed = 0.02, threading.Event()
        self.pages, self.requests, self.open, self.most_at_once = {}, [], set(), 0

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closed.set()
        self.shutdown()
        self.server_close()

    def sitemap(self, *paths, kind="urlset"):
        item = "url" if kind == "urlset" else "sitemap"
        entries = "".join(f"<{item}><loc> {'' if '://' in at else self.url}{at} </loc></{item}>" for at in paths)
        return f'\n<?xml version="1.0"?><{kind} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{kind}>'


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site = self.server
        site.open.add(self)
        site.most_at_once = max(site.most_at_once, len(site.open))
        time.sleep(site.delay)
        page, body, headers = site.pages.get(self.path, site.pages.get("*", 404)), b"", {}
        page = page(self) if callable(page) else page
        drips = isinstance(page, Answer) and page.drips
        if isinstance(page, Answer):
            page, body, headers = page.status, page.body, {"Content-Type": "text/html"} | page.headers
        elif isinstance(page, tuple):
            page, headers = 302, {"Location": page[1]}
        elif not isinstance(page, int):
            body = page.encode() if isinstance(page, str) else page
            headers = {"ETag": hashlib.sha256(body).hexdigest()}
            headers["Content-Type"] = mimetypes.guess_type(self.path)[0] or "text/html"
            page, body = (304, b"") if self.headers["If-None-Match"] == headers["ETag"] else (200, body)
        site.requests.append((self.path, page))
        site.open.remove(self)
        self.send_response(page)
        for name, value in ({"Content-Length": 10**6 if drips else len(body)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(OSError):
            self.wfile.write(body if self.command == "GET" else b"")
            while drips and not site.closed.wait(0.05):
                self.wfile.write(b" ")

    do_HEAD = do_GET

    def log_message(self, *_):
        pass
