"""`model fetch` against a hub of our own on the loopback."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from support import run, run_json, tree, write

CONTENT = b"not the pinned file"


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_response(200)
        self.send_header("ETag", f'"{hashlib.sha256(CONTENT).hexdigest()}"')
        self.send_header("X-Repo-Commit", "0" * 40)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(CONTENT)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def hub(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield
        server.shutdown()


@pytest.mark.slow
def test_a_file_that_fails_its_checksum_is_not_kept(home):
    assert "SHA-256" in run("model", "fetch", ok=False).stderr
    assert tree(home / ".lorewell/models") == {}


@pytest.mark.slow
def test_a_configured_model_is_fetched_once(home):
    write(home, {".lorewell/config.toml": "[model]\nrepo = 'acme/small'"})
    assert run_json("model", "fetch")["fetched"] == ["onnx/model.onnx", "tokenizer.json"]
    assert tree(home / ".lorewell/models")["acme--small/tokenizer.json"] == CONTENT
    assert run_json("model", "fetch")["fetched"] == []
