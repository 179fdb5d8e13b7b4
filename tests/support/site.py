"""A web site on loopback that answers conditional requests, and keeps note of each request."""

import hashlib
import mimetypes
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Site(ThreadingHTTPServer):
    """A page is its text or bytes, a status, or ("redirect", address)."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.pages, self.requests, self.open, self.most_at_once = {}, [], set(), 0

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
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
        time.sleep(0.02)
        page, body, headers = site.pages.get(self.path, 404), b"", {}
        if isinstance(page, tuple):
            page, headers = 302, {"Location": page[1]}
        elif not isinstance(page, int):
            body = page.encode() if isinstance(page, str) else page
            headers = {"ETag": hashlib.sha256(body).hexdigest()}
            headers["Content-Type"] = mimetypes.guess_type(self.path)[0] or "text/html"
            page, body = (304, b"") if self.headers["If-None-Match"] == headers["ETag"] else (200, body)
        site.requests.append((self.path, page))
        site.open.remove(self)
        self.send_response(page)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
