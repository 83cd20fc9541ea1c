"""The app under gunicorn."""

import signal
from collections.abc import Callable
from typing import Any

from flask import Flask
from gunicorn.app.base import BaseApplication

from leafwise import logs
from leafwise.settings import Settings
from leafwise_api.app import create_app
from leafwise_api.waiting import MAX_WAITING
from leafwise_db.state import Nudge, State

# A waiting poller or a slow upload holds a thread and nothing else, and threads are cheap.
THREADS = 2 * MAX_WAITING


class Server(BaseApplication):  # type: ignore[misc]
    """`make_nudge` is called after the fork, since a nudge may own a thread."""

    def __init__(self, settings: Settings, bind: str, make_nudge: Callable[[], Nudge]) -> None:
        self._settings = settings
        self._bind = bind
        self._make_nudge = make_nudge
        super().__init__()

    def load_config(self) -> None:
        options = {
            "bind": self._bind,
            "workers": 1,
            "worker_class": "gthread",
            "threads": THREADS,
            "worker_connections": 2 * THREADS,
            "keepalive": 30,
            "timeout": 120,
            "loglevel": "warning",
            "control_socket_disable": True,
            # Proxy headers are trusted by the app alone, and only when the settings say so.
            "forwarded_allow_ips": "",
            "post_worker_init": _release_pollers_on_sigterm,
        }
        for name, value in options.items():
            self.cfg.set(name, value)

    def load(self) -> Flask:
        logs.configure(self._settings)
        return create_app(State(self._settings, self._make_nudge()))


def _release_pollers_on_sigterm(worker: Any) -> None:
    """A drain finishes uploads under way, but does not sit out every long poll."""

    def drain(signal_number: int, frame: object) -> None:
        worker.wsgi.extensions["leafwise"].waiting_room.closed = True
        worker.handle_exit(signal_number, frame)

    signal.signal(signal.SIGTERM, drain)
