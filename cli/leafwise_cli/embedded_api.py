"""The API process of `leafwise serve`. It is spawned, so this module imports only what it needs."""

import socket
import time
from contextlib import suppress

from leafwise.settings import Settings
from leafwise_db.state import Nudge

_START_SECONDS = 60


def run(settings: Settings, bind: str, nudge: Nudge) -> None:
    from leafwise_api.server import Server

    Server(settings, bind, lambda: nudge).run()


def wait_until_listening(host: str, port: int) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while time.monotonic() < deadline:
        with suppress(OSError), socket.create_connection((host, port), timeout=1):
            return
        time.sleep(0.05)
