"""Listening on a port, and running the app there."""

import socket

import uvicorn

from lineagekit.model.errors import LineageError
from lineagekit.service.app import create_app
from lineagekit.service.database import Database

# Longer than clients and load balancers keep an idle connection, so that none is closed as they reuse it.
_KEEP_ALIVE_SECONDS = 75


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0]
        raise LineageError(
            f"Cannot listen on {host}:{port}: {cause}. Choose another --port or --host."
        ) from error
    # Connections inherit this. Without it, each answer's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def server_for(database: Database) -> uvicorn.Server:
    config = uvicorn.Config(
        create_app(database),
        log_level="warning",
        server_header=False,
        headers=[("X-Content-Type-Options", "nosniff")],
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=30,
        ws="none",
        lifespan="off",
    )
    return uvicorn.Server(config)
