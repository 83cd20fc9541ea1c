"""The address that `serve` and `api` listen on."""

import errno
import socket
import time
from collections.abc import Callable
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])

# The children of a service that was just killed take a moment to let go of its port.
_RELEASE_SECONDS = 3


def address_options(command: Command) -> Command:
    host = click.option("--host", default="127.0.0.1", show_default=True)
    port = click.option("--port", type=click.IntRange(1, 65535), default=8000, show_default=True)
    return host(port(command))


def address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def require_free(host: str, port: int) -> None:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    deadline = time.monotonic() + _RELEASE_SECONDS
    while True:
        try:
            socket.create_server((host, port), family=family).close()
        except OSError as error:
            if error.errno != errno.EADDRINUSE or time.monotonic() > deadline:
                raise click.ClickException(
                    f"Cannot listen on {address(host, port)}: {error.strerror}. Try another --port."
                ) from error
            time.sleep(0.1)
        else:
            return
