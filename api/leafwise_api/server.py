"""The app under gunicorn."""

import logging
import resource
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from flask import Flask
from gunicorn.app.base import BaseApplication
from gunicorn.glogging import Logger

from leafwise import logs
from leafwise.settings import Settings
from leafwise_api.app import create_app
from leafwise_api.http.long_polling import MAX_WAITING
from leafwise_api.http.pacing import MAX_RECEIVING, PacedWorker
from leafwise_db.jobs import shares
from leafwise_db.state import Nudge, State

# A waiting poller or a slow upload holds a thread and nothing else, and threads are cheap.
# Both are capped, so that some threads are always left for the rest.
THREADS = shares.most_held(MAX_WAITING) + MAX_RECEIVING + 64
_CONNECTIONS = 4 * THREADS
_OPEN_FILES = 4 * _CONNECTIONS


class _Logger(Logger):  # type: ignore[misc]
    """Sends gunicorn's log lines to the service's own log."""

    def setup(self, cfg: Any) -> None:
        super().setup(cfg)
        self.error_log.handlers.clear()
        self.error_log.propagate = True
        self.error_log.setLevel(logging.WARNING)


class Server(BaseApplication):  # type: ignore[misc]
    """`make_nudge` is called after the fork, since a nudge may own a thread."""

    def __init__(self, settings: Settings, bind: str, make_nudge: Callable[[], Nudge]) -> None:
        self._settings = settings
        self._bind = bind
        self._make_nudge = make_nudge
        logs.configure(settings)
        _allow_open_files()
        super().__init__()

    def load_config(self) -> None:
        options = {
            "bind": self._bind,
            "workers": 1,
            "worker_class": PacedWorker,
            "threads": THREADS,
            "worker_connections": _CONNECTIONS,
            "keepalive": 30,
            "timeout": 120,
            "graceful_timeout": 30,
            "logger_class": _Logger,
            "control_socket_disable": True,
            # Proxy headers are trusted by the app alone, and only when the settings say so.
            "forwarded_allow_ips": "",
        }
        for name, value in options.items():
            self.cfg.set(name, value)

    def load(self) -> Flask:
        app = create_app(State(self._settings, self._make_nudge()))
        app.extensions["leafwise"].waiting_room.listen()
        return app


def _allow_open_files() -> None:
    """The usual soft limit, 1,024 or less, is below the connections and their spooled photos."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(_OPEN_FILES, hard)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
