"""A web server on this machine, for one test."""

import json
import shutil
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from tests.support.tiers import lacking


class Request(NamedTuple):
    method: str
    path: str
    headers: object
    body: bytes


class LocalServer(ThreadingHTTPServer):
    """`answer(request)` gives a status, a reply (JSON, or HTML text) and perhaps headers; None hangs up."""

    def __init__(self, answer, certificate=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer, self.received = answer, []
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.server_port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *failure):
        self.shutdown()
        self.server_close()


def self_signed(folder):
    """A PEM file with a key and a certificate for this machine."""
    if not shutil.which("openssl"):
        lacking("openssl")
    pem = folder / "server.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout -"
    made = subprocess.run(
        [*command.split(), "-addext", "subjectAltName=IP:127.0.0.1"], capture_output=True, check=True
    )
    pem.write_bytes(made.stdout)
    return pem


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        request = Request(self.command, self.path, self.headers, body)
        self.server.received.append(request)
        if (answer := self.server.answer(request)) is None:
            self.close_connection = True
            return
        status, reply, headers = (*answer, {})[:3]
        data = (reply if isinstance(reply, str) else "" if reply is None else json.dumps(reply)).encode()
        kind = "text/html" if isinstance(reply, str) else "application/json"
        self.send_response(status)
        for name, value in {"Content-Type": kind, "Content-Length": len(data), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_PUT = do_POST = do_PATCH = do_DELETE = serve

    def log_message(self, *arguments):
        pass
