"""Serves dist/site/ on loopback, from a folder that is not the root."""

import gzip
import threading
from contextlib import contextmanager
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from mimetypes import guess_type
from pathlib import Path
from urllib.parse import unquote, urlsplit

SITE = Path(__file__).parents[2] / "dist/site"
FOLDER = "/some/folder/"


@cache
def _compressed(path):
    return gzip.compress(path.read_bytes(), 6)


class _Handler(BaseHTTPRequestHandler):
    """It is the browser's proxy too, and refuses whatever is meant for another host."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        url, server = urlsplit(self.path), self.server
        if server.is_down:
            self.close_connection = True
            return
        name = unquote(url.path).removeprefix(FOLDER)
        path = (SITE / name / "index.html" if name[-1:] in ("", "/") else SITE / name).resolve()
        if url.netloc:
            server.refused.append(url.netloc)
        if url.netloc or name in server.missing or not (SITE in path.parents and path.is_file()):
            self.send_error(404)
            return
        body = _compressed(path) if server.compresses else path.read_bytes()
        server.sent[name] = len(body)
        self.send_response(200)
        self.send_header("Content-Type", server.types.get(path.suffix) or guess_type(path)[0])
        self.send_header("Content-Length", str(len(body)))
        if server.compresses:
            self.send_header("Content-Encoding", "gzip")
        self.end_headers()
        self.wfile.write(body)

    def do_CONNECT(self):
        self.server.refused.append(self.path)
        self.send_error(403)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    def __init__(self, compresses):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}{FOLDER}"
        self.compresses = compresses
        self.is_down = False
        self.missing = set()
        self.types = {}
        self.sent = {}
        self.refused = []

    def handle_error(self, *_):
        """A browser drops its connections when it closes."""


@contextmanager
def serving(compresses=False):
    with Server(compresses) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()
