"""Who is answered: a request for one of the server's own names, with its token if it has one."""

import os
from base64 import b64decode
from dataclasses import dataclass
from hmac import compare_digest
from ipaddress import IPv4Address, IPv6Address, ip_address

from fastapi import Request, Response
from fastapi.responses import PlainTextResponse

from winnow.schemas.errors import UserError

TOKEN_VARIABLE = "WINNOW_SERVE_TOKEN"
HEALTH_PATH = "/healthz"
_SHORTEST_TOKEN = 16
_LOOPBACK_NAMES = frozenset({"localhost", "127.0.0.1", "::1"})


@dataclass(frozen=True, repr=False)
class Access:
    """Another site's page can point its own name at 127.0.0.1, so the Host header is checked."""

    names: frozenset[str]
    any_address: bool
    """Whether it listens on every address of the machine. No other site has those as its name."""
    token: bytes

    @classmethod
    def of(cls, host: str, names: list[str]) -> "Access":
        """For a server that listens on `host`, and has these further names. Raises UserError."""
        token, address = os.environ.get(TOKEN_VARIABLE, "").strip(), _address(host)
        is_loopback = address.is_loopback if address else host.lower() == "localhost"
        if not token and not is_loopback:
            raise UserError(
                f"Other machines can reach {host}, so listening there needs a token. Set "
                f"{TOKEN_VARIABLE} to a secret of {_SHORTEST_TOKEN} or more characters."
            )
        if 0 < len(token) < _SHORTEST_TOKEN:
            raise UserError(f"{TOKEN_VARIABLE} should have {_SHORTEST_TOKEN} or more characters.")
        known = _LOOPBACK_NAMES | {host.lower(), *map(_without_port, names)}
        return cls(known, bool(address and address.is_unspecified), token.encode())

    def refusal(self, request: Request) -> Response | None:
        """The answer to a request that may not pass."""
        name = _without_port(request.headers.get("host", ""))
        if name not in self.names and not (self.any_address and _address(name)):
            cure = "To use it, start `winnow serve` with --host and that name."
            return PlainTextResponse(f"This server does not answer to that name. {cure}\n", 400)
        is_open = not self.token or request.scope["path"] == HEALTH_PATH
        if is_open or compare_digest(_token_in(request), self.token):
            return None
        said = f"Give {TOKEN_VARIABLE} as a bearer token, or as the password of any user name.\n"
        asked = {"WWW-Authenticate": 'Basic realm="winnow", charset="UTF-8"'}
        return PlainTextResponse(said, 401, asked)


def _address(name: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(name)
    except ValueError:
        return None


def _without_port(host: str) -> str:
    name, colon, port = host.lower().rpartition(":")
    return (name if colon and port.isdigit() else host.lower()).strip("[]")


def _token_in(request: Request) -> bytes:
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return given.strip().encode("latin-1")  # The bytes that were sent.
    try:
        return b64decode(given).partition(b":")[2] if scheme.lower() == "basic" else b""
    except ValueError:
        return b""
