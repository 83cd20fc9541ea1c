"""Keeping slow clients from taking the server's threads.

gunicorn's thread worker reads a request with no timeout, and waits for a client to close its
end in the thread that accepts all others. So a few hundred phones on a bad link, or one that
never hangs up, would stop the API.
"""

import errno
import socket
import threading
import time
from contextlib import suppress
from typing import Any

from gunicorn.workers.gthread import ThreadWorker

# A request may fall this far behind the slowest rate, whether in one stall or in a trickle.
GRACE_SECONDS = 30
SLOWEST_BYTES_A_SECOND = 1000
# When more requests than this wait for their clients, the slowest is cut off.
MAX_RECEIVING = 192

_SEND_SECONDS = 60
_CLOSE_SECONDS = 2


class Receivers:
    """The connections on which a thread is waiting for data."""

    def __init__(self, capacity: int = MAX_RECEIVING) -> None:
        self._capacity = capacity
        self._lock = threading.Lock()
        self._waiting: set[PacedSocket] = set()

    def enter(self, connection: "PacedSocket") -> None:
        with self._lock:
            if len(self._waiting) >= self._capacity:
                slowest = min(self._waiting, key=PacedSocket.pace)
                self._waiting.remove(slowest)
                slowest.cut_off()
            self._waiting.add(connection)

    def leave(self, connection: "PacedSocket") -> None:
        with self._lock:
            self._waiting.discard(connection)

    def cut_off_silent(self) -> None:
        """End the connections that have not begun a request, such as a browser's spare ones."""
        with self._lock:
            for connection in self._waiting:
                if not connection.received:
                    connection.cut_off()


class PacedSocket(socket.socket):
    def __init__(self, plain: socket.socket, receivers: Receivers) -> None:
        super().__init__(fileno=plain.detach())
        self._receivers = receivers
        self._is_cut_off = False
        self.begin_request()

    def begin_request(self) -> None:
        self.received = 0
        self._began = time.monotonic()
        self._credit: float = GRACE_SECONDS

    def pace(self) -> float:
        # With a head start, so that a request that has only just begun is not the slowest.
        return (self.received + SLOWEST_BYTES_A_SECOND) / (time.monotonic() - self._began + 1e-3)

    def cut_off(self) -> None:
        self._is_cut_off = True
        with suppress(OSError):
            self.shutdown(socket.SHUT_RD)

    def recv(self, size: int, flags: int = 0, /) -> bytes:
        start, timeout = time.monotonic(), self.gettimeout() or _SEND_SECONDS
        data = b""
        self._receivers.enter(self)
        try:
            if not self._is_cut_off:
                self.settimeout(min(timeout, max(self._credit, 1e-3)))
                data = super().recv(size, flags)
        except TimeoutError:
            self._is_cut_off = True
        finally:
            self._receivers.leave(self)
            self.settimeout(timeout)
        if self._is_cut_off:
            # As a reset, which gunicorn takes for the client's doing and does not log.
            raise ConnectionResetError(errno.ECONNRESET, "The client is too slow")
        self.received += len(data)
        earned = len(data) / SLOWEST_BYTES_A_SECOND - (time.monotonic() - start)
        self._credit = min(self._credit + earned, GRACE_SECONDS)
        return data

    def finish(self) -> None:
        """Let the client read the reply and hang up: closing on unread data resets it."""
        end = time.monotonic() + _CLOSE_SECONDS
        with suppress(OSError):
            self.shutdown(socket.SHUT_WR)
            self.settimeout(_CLOSE_SECONDS)
            while time.monotonic() < end and self.recv(1 << 16):
                pass
        self.cut_off()


class PacedWorker(ThreadWorker):  # type: ignore[misc]
    def init_process(self) -> None:
        self._receivers = Receivers()
        super().init_process()

    def enqueue_req(self, conn: Any) -> None:
        if not isinstance(conn.sock, PacedSocket):
            conn.sock = PacedSocket(conn.sock, self._receivers)
        conn.sock.begin_request()
        conn.data_ready = True  # so that waiting for a first byte is paced like all the rest
        super().enqueue_req(conn)

    def handle(self, conn: Any) -> Any:
        keep_alive = super().handle(conn)
        if not keep_alive:
            conn.sock.finish()
        return keep_alive

    def set_accept_enabled(self, enabled: bool) -> None:
        super().set_accept_enabled(enabled)
        if not enabled and not (self.alive and self.is_parent_alive()):
            self._begin_drain()

    def _begin_drain(self) -> None:
        """Let uploads finish, but end long polls and free the port at once."""
        self.wsgi.extensions["leafwise"].waiting_room.closed = True
        self._receivers.cut_off_silent()
        for listener in self.sockets:
            listener.close()
        self.sockets: list[Any] = []
