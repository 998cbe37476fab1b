"""A local server that fails as a test tells it to."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    target: str
    body: bytes
    client_port: int


class Double(ThreadingHTTPServer):
    """Gives its `replies` in order, and repeats the last. A reply is a function of the handler."""

    request_queue_size = 128

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.replies = []
        self.requests = []
        self.released = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def __exit__(self, *_):
        self.released.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(OSError):
            super().handle()

    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("content-length", 0)))
        replies = self.server.replies
        give = replies.pop(0) if len(replies) > 1 else replies[0]
        self.server.requests.append(Request(self.path, self.body, self.client_address[1]))
        give(self)

    do_POST = do_GET

    def log_message(self, *_):
        """Keeps the access log out of the tests' output."""


def reply(body, status=200, headers=()):
    content = body if isinstance(body, bytes) else json.dumps(body).encode()

    def give(handler):
        handler.send_response(status)
        for name, value in [("content-length", len(content)), *dict(headers).items()]:
            handler.send_header(name, value)
        handler.end_headers()
        handler.wfile.write(content)

    return give


def failure(status, code, headers=()):
    return reply({"code": code, "message": "as the test asked"}, status, headers)


def acknowledge(handler):
    reply({"accepted": len(json.loads(handler.body)), "rejected": 0})(handler)


def hang_up(handler):
    handler.close_connection = True


def once_released(give):
    def wait(handler):
        handler.server.released.wait()
        give(handler)

    return wait


hang = once_released(hang_up)


def trickle(start):
    """Sends often enough that no timeout on one socket read would end it."""

    def give(handler):
        handler.wfile.write(start)
        while not handler.server.released.wait(0.005):
            handler.wfile.write(b"x")
        hang_up(handler)

    return give


trickle_headers = trickle(b"HTTP/1.1 200 OK\r\nx-slow: ")
trickle_body = trickle(b"HTTP/1.1 200 OK\r\ncontent-length: 1000000\r\n\r\n")
