"""A SOCKS5 proxy that takes every name to a port of the loopback."""

import contextlib
import select
import socket
import socketserver
import threading


@contextlib.contextmanager
def socks_proxy():
    """Yields its URL, and the list of the names that it has been asked for."""
    names = []

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            client = self.request
            client.recv(256)
            client.sendall(b"\x05\x00")
            asked = client.recv(512)
            names.append(asked[5:-2].decode())
            with socket.create_connection(("127.0.0.1", int.from_bytes(asked[-2:]))) as target:
                client.sendall(b"\x05\x00\x00\x01" + bytes(6))
                other = {client: target, target: client}
                while data := (ready := select.select(list(other), [], [])[0][0]).recv(65_536):
                    other[ready].sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads, server.block_on_close = True, False
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"socks5://127.0.0.1:{server.server_address[1]}", names
        server.shutdown()
