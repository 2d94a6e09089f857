"""The server behind a proxy that ends TLS, set up as docs/server.md says. All on loopback."""

import http.client
import re
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2
import pytest

from lorewell.memory.pages import additions
from support.serving import Served, call_tool


@pytest.fixture
def proxied(wiki, tmp_path):
    """The server, and a client of the proxy that checks its certificate."""
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=proxy"]
    names = ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*command, *names, "-keyout", key, "-out", certificate], check=True)

    class Proxy(BaseHTTPRequestHandler):
        def forward(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            upstream = http.client.HTTPConnection("127.0.0.1", served.port)
            headers = {**self.headers, "X-Forwarded-Proto": "https"}
            upstream.request(self.command, self.path, body, headers)
            answer = upstream.getresponse()
            self.send_response_only(answer.status)
            for name, value in answer.getheaders():
                if name.lower() != "transfer-encoding":
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(answer.read())
            upstream.close()

        do_GET = do_POST = forward

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with (
        Served(wiki, base_path="/memory", names=("memory.example",)) as served,
        ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy,
    ):
        proxy.socket = context.wrap_socket(proxy.socket, server_side=True)
        threading.Thread(target=proxy.serve_forever, args=(0.02,), daemon=True).start()
        with httpx2.Client(
            base_url=f"https://127.0.0.1:{proxy.server_port}/memory",
            verify=ssl.create_default_context(cafile=certificate),
            trust_env=False,
        ) as client:
            yield served, client
        proxy.shutdown()


def test_the_site_the_api_and_mcp_work_through_it(proxied, memory):
    served, client = proxied
    additions.add(memory, "Port", "It is 443.")
    answer = client.get(f"/web/sign-in?code={served.hosted.sign_ins.new_code()}")
    assert {"Secure", "Path=/memory/web"} < set(answer.headers["set-cookie"].split("; "))
    assert answer.headers["location"] == "/memory/web/"
    home = client.get("/web/")
    assert "Port" in home.text and not re.search(
        r'(?:href|src|action)="(?!/memory/web/|#)', home.text
    )

    public = {"Host": "memory.example", "Origin": "https://memory.example"}
    secret = served.token()
    assert client.post("/web/sign-in", data={"token": secret}, headers=public).status_code == 303
    assert client.get("/web/", headers={"Host": "other.example"}).status_code == 403
    client.headers.update(public | {"Authorization": f"Bearer {secret}"})
    assert client.get("/api/search?q=port").json()["hits"][0]["title"] == "Port"
    worked, text = call_tool(client, "memory_read", ref="Port")
    assert worked and "It is 443." in text
