"""Fetching a URL from someone else's file: within limits, and again after a passing failure."""

import socket
import threading
import time
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import cache
from http.client import HTTPException
from importlib.metadata import version
from urllib.parse import urljoin

from urllib3 import Retry
from urllib3.connection import HTTPConnection
from urllib3.exceptions import HTTPError, InvalidHeader

from leafwise.proxies import Proxy, proxy_for
from leafwise.sources import pacing
from leafwise.sources.addresses import (
    FetchError,
    Target,
    TransientError,
    UnreachableError,
    parse_target,
)
from leafwise.sources.connections import connect

MAX_REDIRECTS = 5
TOTAL_SECONDS = 60.0
# Attempts at a connection. A host that has never answered is soon given up, so that a wrong address
# or a missing network is told within seconds. One that has answered is waited on for a minute.
_CONNECTIONS_TO_NEW, _CONNECTIONS_TO_REACHED = 4, 7
_REDIRECTS = (301, 302, 303, 307, 308)
_CHUNK = 1 << 16


@dataclass(frozen=True)
class Fetcher:
    pace: pacing.Pace
    private_hosts: frozenset[str]
    max_bytes: int
    attempts: int
    api: bool = False  # an API is paced by its requests, and photos by their bytes
    seconds: float = TOTAL_SECONDS
    reached: set[str] = field(default_factory=set)  # collects the hosts that took a connection

    def get(self, url: str) -> bytes:
        """A URL's content. After a `TransientError` it waits, and tries again."""
        target = parse_target(url)
        attempt = 0
        while True:
            self.pace(target.host, requests=int(self.api))
            try:
                return self._follow(url, target.host)
            except TransientError as error:
                wait = error.retry_after or pacing.FIRST_PAUSE_SECONDS * 2**attempt
                attempt += 1
                last = attempt >= self._most(target, error) or wait > pacing.LONGEST_WAIT_SECONDS
                # One host's long refusal must not hold up the photos of others.
                if not last or (self.api and not isinstance(error, UnreachableError)):
                    self.pace(target.host, retry_after=wait)
                if last:
                    raise

    def _most(self, target: Target, error: TransientError) -> int:
        if not isinstance(error, UnreachableError):
            return self.attempts
        return _CONNECTIONS_TO_REACHED if target.authority in self.reached else _CONNECTIONS_TO_NEW

    def _follow(self, url: str, host: str) -> bytes:
        deadline = time.monotonic() + self.seconds
        for _ in range(MAX_REDIRECTS + 1):
            body = bytearray()
            try:
                location = self._request(parse_target(url), deadline, body)
            finally:
                if body and not self.api:
                    self.pace(host, size=len(body))
            if location is None:
                return bytes(body)
            try:
                url = urljoin(url, location)
            except ValueError as error:
                raise FetchError("It redirects to no valid URL.", "bad_url") from error
        raise FetchError(f"More than {MAX_REDIRECTS} redirects.", "too_many_redirects")

    def _request(self, target: Target, deadline: float, body: bytearray) -> str | None:
        """Fill `body`, or say where the reply redirects to."""
        proxy = proxy_for(target.scheme, target.authority)
        with closing(connect(target, proxy, self.private_hosts)) as connection:
            self.reached.add(target.authority)
            # A socket's timeout starts again with each byte, so a slow reply needs a timer too.
            watchdog = threading.Timer(deadline - time.monotonic(), _cut, [connection.sock])
            watchdog.start()
            try:
                connection.timeout = self.seconds
                location = self._exchange(connection, target, proxy, body)
            except (HTTPError, HTTPException, OSError) as error:
                if time.monotonic() < deadline:
                    raise TransientError(f"{target.host} broke off its reply.") from error
            finally:
                watchdog.cancel()
        if time.monotonic() >= deadline:
            raise TransientError(f"{target.host} took more than {self.seconds:g} s.", "too_slow")
        return location

    def _exchange(
        self, connection: HTTPConnection, target: Target, proxy: Proxy | None, body: bytearray
    ) -> str | None:
        headers = {"Host": target.authority, "User-Agent": user_agent(), "Accept-Encoding": "gzip"}
        path = target.path
        if proxy and target.scheme == "http":
            path, headers = f"http://{target.authority}{path}", headers | proxy.headers
        connection.request("GET", path, headers=headers, preload_content=False)
        with closing(connection.getresponse()) as reply:
            said = f"{target.host} answered HTTP {reply.status}."
            if reply.status in _REDIRECTS and "Location" in reply.headers:
                return reply.headers["Location"]
            if reply.status in (408, 429) or reply.status >= 500:
                code = "source_busy" if reply.status == 429 else None
                raise TransientError(said, code, _seconds(reply.headers.get("Retry-After", "0")))
            if reply.status != 200:
                raise FetchError(said)
            while len(body) + (reply.length_remaining or 0) <= self.max_bytes:
                if not (chunk := reply.read(_CHUNK)):
                    return None
                body += chunk
        raise FetchError(f"Larger than the limit of {self.max_bytes / 1e6:g} MB.", "too_large")


@cache
def user_agent() -> str:
    return f"Leafwise/{version('leafwise')} (self-hosted leaf identification)"


def _cut(connection: socket.socket) -> None:
    with suppress(OSError):
        # TLS within a proxy's TLS is a wrapper around the socket.
        getattr(connection, "socket", connection).shutdown(socket.SHUT_RDWR)


def _seconds(retry_after: str) -> float:
    try:
        return Retry().parse_retry_after(retry_after)
    except (InvalidHeader, ValueError, OverflowError):
        return 0
