"""Keeps the lab's Salt off DNS, where it would look up its own host's names.

Python imports this at start-up, as sitecustomize. Unlike a network namespace, it needs no root.
"""

import socket
from typing import Any, NoReturn

_getaddrinfo = socket.getaddrinfo


def getaddrinfo(
    host: str | None, port: str | int | None, family: int = 0, type: int = 0, proto: int = 0, flags: int = 0
) -> list[Any]:
    if host in ("localhost", socket.gethostname()):
        host = "127.0.0.1"
    return _getaddrinfo(host, port, family, type, proto, flags | socket.AI_NUMERICHOST)


def gethostbyname(host: str) -> str:
    return getaddrinfo(host, None, socket.AF_INET)[0][4][0]


def gethostbyaddr(address: str) -> NoReturn:
    raise socket.herror(1, f"the lab does not look up {address}")


socket.getaddrinfo = getaddrinfo
socket.gethostbyname = gethostbyname
socket.gethostbyaddr = gethostbyaddr
