"""`model fetch` against a hub of our own on the loopback."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from support import run, run_json, tree, write
from support.socks import socks_proxy

CONTENT = b"not the pinned file"


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.keys.append(self.headers.get("Authorization"))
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
        server.keys = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield server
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


@pytest.mark.slow
def test_a_mirror_gets_no_token_and_may_lie_behind_a_socks_proxy(home, hub, monkeypatch):
    write(home, {".lorewell/config.toml": "[model]\nrepo = 'acme/small'"})
    monkeypatch.setenv("HF_TOKEN", "hf_the_users_own")
    monkeypatch.setenv("HF_ENDPOINT", f"http://mirror.example.com:{hub.server_port}")
    for name in ("HTTP_PROXY", "http_proxy", "all_proxy"):
        monkeypatch.delenv(name, raising=False)
    with socks_proxy() as (url, names):
        monkeypatch.setenv("ALL_PROXY", url)
        assert run_json("model", "fetch")["fetched"]
    assert set(hub.keys) == {None} and set(names) == {"mirror.example.com"}
