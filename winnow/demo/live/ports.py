"""Choose ports on loopback, and see whether their servers are up."""

import socket
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException

HOST = "127.0.0.1"


def free_port(usual: int) -> int:
    """The usual port or, where that is taken, the next free one above it.

    One that the system hands out might go to some connection before its server has started.
    """
    port = usual
    while True:
        with suppress(OSError), socket.create_server((HOST, port)):
            return port
        port += 1


def is_listening(port: int) -> bool:
    """Whether a server takes connections there."""
    with socket.socket() as client:
        return client.connect_ex((HOST, port)) == 0


def is_ready(metrics_port: int) -> bool:
    """Whether the worker with this port says that it is ready."""
    with (
        suppress(OSError, HTTPException),
        closing(HTTPConnection(HOST, metrics_port, timeout=1)) as connection,
    ):
        connection.request("GET", "/readyz")
        return connection.getresponse().status == 200
    return False
