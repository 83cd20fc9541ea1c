"""A model hub on loopback."""

import hashlib
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from huggingface_hub import constants, hf_api

_COMMIT = "0" * 40


def point_hub_at(monkeypatch, port):
    origin = f"http://127.0.0.1:{port}"
    template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, origin)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "ENDPOINT", origin)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", "/nonexistent")
    monkeypatch.setattr(hf_api.api, "endpoint", origin)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")


class _Handler(BaseHTTPRequestHandler):
    def content(self):
        return self.server.files.get(self.path.rpartition("/")[2], self.server.content)

    def do_HEAD(self, start=0):
        self.server.requests += 1
        self.server.paths.add(self.path)
        size = len(content := self.content())
        self.send_response(206 if start else self.server.status)
        self.send_header("Content-Length", str(size - start))
        if start:
            self.send_header("Content-Range", f"bytes {start}-{size - 1}/{size}")
        self.send_header("X-Repo-Commit", _COMMIT)
        self.send_header("ETag", f'"{hashlib.sha256(content).hexdigest()}"')
        self.end_headers()

    def do_GET(self):
        if self.path.startswith("/api/"):
            return self.listing() if self.server.files else self.send_error(404)
        self.server.downloads += 1
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.do_HEAD(start)
        self.server.sent += len(self.content()) - start
        return self.wfile.write(self.content()[start:])

    def listing(self):
        files = self.server.files
        if "/tree/" in self.path:
            reply = [{"type": "file", "path": n, "size": len(files[n]), "oid": n} for n in files]
        else:
            reply = {"id": "a/b", "sha": _COMMIT, "siblings": [{"rfilename": n} for n in files]}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_):
        pass


@contextmanager
def serving_hub(monkeypatch, files=()):
    """It serves `files` by name and `content` for any other, and counts what is asked of it."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.requests = server.downloads = server.sent = 0
        server.status, server.content = 200, b"not the weights"
        server.files, server.paths = dict(files), set()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        point_hub_at(monkeypatch, server.server_port)
        try:
            yield server
        finally:
            server.shutdown()
